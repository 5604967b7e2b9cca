package mqsc

import "strings"

// userKeywords are the parameters whose values name users or groups.
const userKeywords = "CLNTUSER GROUP MCAUSER PRINCIPAL SUBUSER USERLIST"

// checkLetterCase refuses an unquoted name that upper case would turn into somebody else's. The command would
// succeed, and restrict nobody.
func checkLetterCase(t term) *SyntaxError {
	if !hasWord(userKeywords, t.keyword) {
		return nil
	}
	for _, written := range t.unquoted {
		folded, meant := strings.ToUpper(written), written
		if hasWord("ADMIN APP MQM", folded) { // The built-in names are in lower case.
			meant = strings.ToLower(written)
		}
		if meant != folded && folded != "*MQADMIN" {
			return t.errorf("letter case counts in the names of users and groups, and without quotes %.64s means %.64s; write '%.64s' or '%.64s'",
				written, folded, meant, folded)
		}
	}
	return nil
}
