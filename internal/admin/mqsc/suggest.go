package mqsc

import (
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/support/spelling"
)

// suggest returns a clause that offers the keyword nearest to a misspelt one, or "" if none is near.
func suggest(misspelt string, keywords []string) string {
	return spelling.Suggest(misspelt, keywords, 2)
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
