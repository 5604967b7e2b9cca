package mqsc

import (
	"slices"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// impliedBy holds, by OBJTYPE, the authorities that are never checked here, and the one that allows what each stands for.
var impliedBy = map[string]map[string]string{
	"QUEUE":   {"PASSALL": "PUT", "PASSID": "PUT"},
	"TOPIC":   {"PASSALL": "PUB", "PASSID": "PUB", "RESUME": "SUB"},
	"CHANNEL": {"CTRL": "CHG", "CTRLX": "CHG"},
}

// checkRemoval fails if AUTHRMV names an authority that a record with those held would go on allowing.
func (c *Command) checkRemoval(held []string) error {
	for _, word := range catalog.Items(c.Options["AUTHRMV"]) {
		wider, implied := impliedBy[c.Options["OBJTYPE"]][word]
		if implied && slices.Contains(held, wider) && !slices.Contains(held, word) {
			return message.Errorf(message.ReasonFunctionNotSupported,
				"AUTHRMV(%s) would restrict nothing, as %s allows that here; remove %[2]s too, or leave %[1]s", word, wider)
		}
	}
	return nil
}
