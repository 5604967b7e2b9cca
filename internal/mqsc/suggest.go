package mqsc

import (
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

func verbNames() string {
	var names []string
	for _, v := range verbs {
		names = append(names, v.name)
	}
	return strings.Join(names, ", ")
}

func typeNames(keep func(catalog.TypeInfo) bool) []string {
	var names []string
	for _, info := range catalog.Types() {
		if keep(info) {
			names = append(names, info.Type)
		}
	}
	return names
}
