package svrconn

import (
	"cmp"
	"strings"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	maxSelectors = 256
	// Selectors up to lastNumberSelector are of numbers, and the rest of text.
	lastNumberSelector = 2000
)

// answers holds an object's attributes by their MQI selectors: an int32, or text at its full width.
type answers map[int32]any

func padded(text string, width int) string { return string(mqwire.AppendText(nil, text, width)) }

func attributeNumber(o mqcore.Object, keyword string) (int32, bool) {
	_, value, _ := catalog.PCFAttribute(o.Type, keyword, o.Attributes[keyword])
	n, ok := value.(int32)
	return n, ok
}

func (a answers) addDefinition(o mqcore.Object) {
	for _, row := range catalog.Attributes(o.Type) {
		value, set := o.Attributes[row.Name]
		if !set {
			value = row.Default
		}
		if selector, answer, ok := catalog.PCFAttribute(o.Type, row.Name, value); ok {
			if text, isText := answer.(string); isText {
				answer = padded(text, row.Max)
			}
			a[selector] = answer
		}
	}
	a[catalog.PCFTypeOf(o.Type).NameSelector] = padded(o.Name, 48)
}

func (c *conversation) qmgrAnswers() answers {
	a := answers{}
	a.addDefinition(mqcore.Object{Type: mqcore.QMgr, Name: c.Manager.Name(), Attributes: c.Manager.Attributes()})
	for selector, answer := range map[int32]any{
		2:    int32(message.CCSIDUTF8),
		14:   int32(message.MaxPriority),
		30:   int32(1), // syncpoint is available
		31:   int32(commandLevel),
		32:   int32(3), // the platform is UNIX
		34:   int32(0), // no distribution lists
		187:  int32(2), // publish/subscribe is enabled
		273:  int32(0), // no advanced capability
		2003: padded(commandQueue, 48),
		2032: padded(c.qmgrID(), 48),
	} {
		a[selector] = answer
	}
	return a
}

func queueAnswers(queue *mqcore.Queue) (answers, error) {
	definition, status, err := queue.Inquire()
	if err != nil {
		return nil, err
	}
	a := answers{catalog.PCFQueueType: catalog.PCFTypeOf(definition.Type).QueueType}
	a.addDefinition(definition)
	a[2027], a[2028] = padded(definition.Altered.Format("2006-01-02"), 12), definition.Altered.Format("15.04.05")
	if definition.Type == mqcore.LocalQueue {
		a[3], a[17], a[18] = int32(status.Depth), int32(status.InputHandles), int32(status.OutputHandles)
		a[7] = cmp.Or(map[string]int32{"PERMDYN": 2, "TEMPDYN": 3}[definition.Attributes["DEFTYPE"]], 1)
		a[2004], a[2005] = padded(definition.Created.Format("2006-01-02"), 12), definition.Created.Format("15.04.05")
	}
	return a, nil
}

// notForType returns the answer for an attribute that only other types of queue
// have: -1, or asterisks.
func notForType(selector int32) (any, bool) {
	for _, kind := range catalog.Members(catalog.Queue) {
		other := answers{3: int32(0), 7: int32(0), 17: int32(0), 18: int32(0)}
		other.addDefinition(mqcore.Object{Type: kind})
		switch answer := other[selector].(type) {
		case int32:
			return int32(-1), true
		case string:
			return strings.Repeat("*", len(answer)), true
		}
	}
	return nil, false
}

// inquire is MQINQ: three counts and the selectors. The reply adds the numbers and then the text.
func (c *conversation) inquire(in *invocation) (err error) {
	o, f := c.objects[in.handle], in.arguments
	count, numberRoom, textRoom := int(f.Int(0)), int(f.Int(4)), int(f.Int(8))
	if count < 0 || count > maxSelectors || numberRoom < 0 || numberRoom > maxSelectors || textRoom < 0 || len(f.Data) < 12+4*count {
		return message.ReasonSelectorCountError
	}
	var known answers
	switch {
	case o == nil || o.subscriber != nil:
		return message.ReasonHobjError
	case o.queue == nil:
		known = c.qmgrAnswers()
	case o.openOptions&mqwire.OpenInquire == 0:
		return message.ReasonNotOpenForInquire
	default:
		if known, err = queueAnswers(o.queue); err != nil {
			return err
		}
	}

	var numbers []int32
	var text []byte
	for i := range count {
		selector := f.Int(12 + 4*i)
		answer, found := known[selector]
		if !found && o.queue != nil {
			answer, found = notForType(selector)
			in.warning = message.ReasonSelectorNotForType
		}
		if n, isNumber := answer.(int32); isNumber && selector <= lastNumberSelector {
			numbers = append(numbers, n)
		} else if s, isText := answer.(string); found && isText {
			text = append(text, s...)
		} else {
			return message.Errorf(message.ReasonSelectorError, "MQINQ has no selector %d here", selector)
		}
	}
	if len(numbers) > numberRoom {
		in.warning = message.ReasonIntAttrCountTooSmall
	}
	if len(text) > textRoom {
		text, in.warning = text[:textRoom], message.ReasonCharAttrsTooShort
	}
	f.SetInt(8, int32(len(text)))
	numbers = append(numbers, make([]int32, numberRoom)...)[:numberRoom]
	in.results = append(f.Order.Append(f.Data[:12+4*count], numbers...), text...)
	return nil
}
