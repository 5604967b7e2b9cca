// Package pattern matches what security rules are written in: generic names,
// addresses and distinguished names.
//
// Every pattern has a Rank. Of two that match, the one with the greater rank is
// the more specific.
package pattern

import (
	"regexp"
	"strings"
)

// What one position of a pattern adds to its rank. Patterns compare from the left.
const (
	rankAnyParts = '0' + iota
	rankAnyText
	rankEnd
	rankSome
	rankExact
)

// Name is a pattern for the names of objects.
type Name struct {
	Rank    string
	literal string
	generic *regexp.Regexp
}

// Matches reports whether the pattern covers name.
func (n Name) Matches(name string) bool {
	if n.generic == nil {
		return name == n.literal
	}
	return n.generic.MatchString("." + name)
}

// Profile reads an authority profile. Between dots, ? is a character and * is any
// text, and ** alone is any number of such parts, even none.
func Profile(text string) Name {
	var expression strings.Builder
	wildcards := strings.NewReplacer(`\*`, `[^.]*`, `\?`, `[^.]`)
	for part := range strings.SplitSeq(text, ".") {
		if part == "**" {
			expression.WriteString(`(?:\..*)?`)
		} else {
			expression.WriteString(`\.` + wildcards.Replace(regexp.QuoteMeta(part)))
		}
	}
	return newName(text, expression.String())
}

// Channel reads the profile of a channel rule, in which * is any text.
func Channel(text string) Name {
	return newName(text, `\.`+strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `.*`))
}

func newName(text, expression string) Name {
	n := Name{Rank: rankOf(text), literal: text}
	if strings.ContainsAny(text, "*?") {
		n.generic, _ = regexp.Compile("^" + expression + "$") // It fails only on invalid UTF-8, which no name has.
	} else {
		n.Rank = string(rankExact+1) + n.Rank
	}
	return n
}

func rankOf(text string) string {
	var rank []byte
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "**"):
			rank = append(rank, rankAnyParts)
			i++
		case text[i] == '*':
			rank = append(rank, rankAnyText)
		case text[i] == '?':
			rank = append(rank, rankSome)
		default:
			rank = append(rank, rankExact)
		}
	}
	return string(append(rank, rankEnd))
}
