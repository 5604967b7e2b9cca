package spelling

import "testing"

func TestOnlyANearWordIsSuggested(t *testing.T) {
	known := []string{"MAXDEPTH", "MAXMSGL", "GET"}
	for misspelt, want := range map[string]string{
		"MAXDEPHT":   "; did you mean MAXDEPTH?",
		"MAXMSGLEN":  "; did you mean MAXMSGL?",
		"GOT":        "; did you mean GET?",
		"PUT":        "",
		"MAXMSGLENG": "",
		"":           "",
	} {
		if got := Suggest(misspelt, known, 2); got != want {
			t.Errorf("%q: got %q, want %q", misspelt, got, want)
		}
	}
}
