package mqsc

import (
	"slices"
	"strings"

	"mqbridge/internal/catalog"
)

// suggest returns a clause that offers the keyword nearest to a misspelt one, or "" if none is near.
func suggest(misspelt string, keywords []string) string {
	best, bestDistance := "", min(3, len(misspelt)/2+1)
	for _, keyword := range keywords {
		if len(misspelt) > 2*len(keyword) {
			continue
		}
		if d := editDistance(misspelt, keyword); d < bestDistance {
			best, bestDistance = keyword, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// editDistance is Levenshtein's, computed a row at a time.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// typesFor lists the types to which a verb applies, those for which it works first.
func typesFor(verb string) []string {
	var names []string
	for _, info := range slices.Concat(catalog.Types(), liveTypes) {
		if lookupForm(verb, info) != nil {
			names = append(names, info.Type)
		}
	}
	for _, idle := range idleCommands {
		for name := range strings.FieldsSeq(idle.types) {
			if hasWord(idle.verbs, verb) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// isType reports whether any verb applies to this word.
func isType(word string) bool {
	return slices.ContainsFunc(verbs, func(verb string) bool { return slices.Contains(typesFor(verb), word) })
}

func namesOf(rows []catalog.Attribute) []string {
	var names []string
	for _, a := range rows {
		names = append(names, a.Name)
	}
	return names
}
