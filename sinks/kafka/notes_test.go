package kafka

import (
	"strings"
	"testing"
)

func TestNotesListTheACLsOfTheDeadLetterTopic(t *testing.T) {
	notes := strings.Join(Settings{Topic: "t"}.NotesWith("out", Tolerance{DeadLetterTopic: "dead"}), "\n")
	for _, operation := range []string{"Write", "DescribeConfigs", "Create"} {
		if !strings.Contains(notes, "--operation "+operation+" --topic dead") {
			t.Errorf("%s is not in:\n%s", operation, notes)
		}
	}
}
