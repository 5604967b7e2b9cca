// Package spelling finds the word that a user probably meant.
package spelling

// Suggest returns a clause that offers the known word nearest to a misspelt
// one, or "" if none is within maxEdits. A short word is allowed fewer edits.
func Suggest(misspelt string, known []string, maxEdits int) string {
	best, bestDistance := "", min(maxEdits, len(misspelt)/2)+1
	for _, word := range known {
		// The lengths bound the distance, so a huge input costs nothing.
		if len(misspelt) >= len(word)+bestDistance {
			continue
		}
		if d := editDistance(misspelt, word); d < bestDistance {
			best, bestDistance = word, d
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
