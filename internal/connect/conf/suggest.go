package conf

// didYouMean returns a clause that offers the known key nearest to a misspelt one, or "" if none is near.
func didYouMean(misspelt string, known []string) string {
	best, bestDistance := "", min(4, len(misspelt)/2+1)
	for _, name := range known {
		if len(misspelt) >= len(name)+bestDistance {
			continue
		}
		if d := editDistance(misspelt, name); d < bestDistance {
			best, bestDistance = name, d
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
