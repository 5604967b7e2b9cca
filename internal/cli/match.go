package cli

import (
	"slices"

	"mqbridge/mqcore/message"
)

// idFlags select queued messages. A message must have one of the values of each flag that is given.
type idFlags struct {
	MsgID    []string `sep:"none" placeholder:"HEX" help:"Only messages with this MsgId. Repeatable."`
	CorrelID []string `sep:"none" placeholder:"HEX" help:"Only messages with this CorrelId. Repeatable."`
	GroupID  []string `sep:"none" placeholder:"HEX" help:"Only messages with this GroupId. Repeatable."`
}

// match is what one request selects. A zero id is no condition.
type match struct{ msgID, correlID, groupID message.ID }

// matches returns each combination of the ids, in the order given. No message has two of them.
func (f *idFlags) matches() (all []match, _ error) {
	msgIDs, err := parseIDFlags("--msg-id", f.MsgID)
	if err != nil {
		return nil, err
	}
	correlIDs, err := parseIDFlags("--correl-id", f.CorrelID)
	if err != nil {
		return nil, err
	}
	groupIDs, err := parseIDFlags("--group-id", f.GroupID)
	if err != nil {
		return nil, err
	}
	for _, msgID := range orAny(msgIDs) {
		for _, correlID := range orAny(correlIDs) {
			for _, groupID := range orAny(groupIDs) {
				all = append(all, match{msgID, correlID, groupID})
			}
		}
	}
	return all, nil
}

// parseIDFlags returns each id once.
func parseIDFlags(flag string, texts []string) (ids []message.ID, _ error) {
	for _, text := range texts {
		id, err := parseIDFlag(flag, &text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func orAny(ids []message.ID) []message.ID {
	if len(ids) == 0 {
		return []message.ID{{}}
	}
	return ids
}

// takeMatches calls take for each match in turn, and again while it has more, until the
// wanted number is reached. For wanted and most, zero is no limit.
func takeMatches(matches []match, wanted int, take func(m match, most int) (n int, more bool, err error)) (total int, _ error) {
	for len(matches) > 0 && (wanted == 0 || total < wanted) {
		n, more, err := take(matches[0], max(wanted-total, 0))
		total += n
		if err != nil {
			return total, err
		}
		if !more {
			matches = matches[1:]
		}
	}
	return total, nil
}
