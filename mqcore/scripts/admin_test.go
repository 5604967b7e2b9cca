package scripts

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/mqcore/message"
)

var (
	parameter = regexp.MustCompile(`^(\w+)\((.*)\)$`)
	bareValue = regexp.MustCompile(`^[A-Z0-9._/%*]+$`)
)

// requote restores the quotes that testscript has taken off a value that needs them.
func requote(word string) string {
	parts := parameter.FindStringSubmatch(word)
	if parts == nil || bareValue.MatchString(parts[2]) {
		return word
	}
	return parts[1] + "('" + parts[2] + "')"
}

// runMQSC gives the fields of the first object displayed, and the Count of them all.
func runMQSC(w *world, l *line) (fields, error) {
	text := l.verb
	for _, word := range l.rest() {
		text += " " + requote(word)
	}
	result := mqsc.Run(w.conn(), text)
	if result.Failed() {
		return nil, message.Errorf(result.Reason, "%s", strings.Join(result.Text, "\n"))
	}
	shown := fields{"Count": strconv.Itoa(len(result.Objects))}
	if len(result.Objects) > 0 {
		for _, field := range result.Objects[0].Fields {
			shown[field.Name] = field.Value
		}
	}
	return shown, nil
}

func status(w *world, l *line) (fields, error) {
	s, err := w.observer.QueueStatus(w.queueName(l.next()))
	var lost []string
	for _, reason := range slices.Sorted(maps.Keys(s.LostCopies)) {
		lost = append(lost, fmt.Sprintf("%d:%d", reason, s.LostCopies[reason]))
	}
	return fields{
		"Depth": strconv.Itoa(s.Depth), "Uncommitted": strconv.Itoa(s.Uncommitted),
		"Expired": fmt.Sprint(s.Expired), "Copies": fmt.Sprint(s.Copies), "Lost": strings.Join(lost, ","),
	}, err
}

func topic(w *world, l *line) (fields, error) {
	s, err := w.conn().TopicStatus(l.next())
	result := fields{"Object": s.Object, "Subscriptions": strings.Join(slices.Sorted(slices.Values(s.Subscriptions)), ",")}
	maps.Copy(result, s.Attributes)
	return result, err
}
