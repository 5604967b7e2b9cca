package cli

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"mqbridge/internal/mq/pcf"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

func eventTitle(event pcf.Message) string {
	title := fmt.Sprintf("event %d, %s", int32(event.Reason), event.Reason.Name())
	switch {
	case event.Reason != message.ReasonConfigChangeObject:
		return title
	case event.Last:
		return title + ", after"
	}
	return title + ", before"
}

// eventParameters writes NAME(value) as MQSC does, with the number where no name is known.
func eventParameters(parameters []pcf.Parameter) string {
	words, items := eventWords(), make([]string, 0, len(parameters))
	for _, p := range parameters {
		value := fmt.Sprint(p.Value)
		switch v := p.Value.(type) {
		case []pcf.Parameter:
			items = append(items, eventParameters(v))
			continue
		case []byte:
			value = fmt.Sprintf("%x", v)
		case int32:
			value = cmp.Or(words.values[p], value)
		}
		items = append(items, fmt.Sprintf("%s(%s)", cmp.Or(words.names[p.Selector], fmt.Sprint(p.Selector)), value))
	}
	return strings.Join(items, " ")
}

// vocabulary has the words for selectors, and for their enumerated values.
type vocabulary struct {
	names  map[int32]string
	values map[pcf.Parameter]string
}

var eventWords = sync.OnceValue(func() vocabulary {
	v := vocabulary{values: map[pcf.Parameter]string{}, names: map[int32]string{
		pcf.QMgrName: "QMNAME", pcf.EventQMgr: "QMNAME", pcf.QName: "QUEUE", pcf.BaseObjectName: "OBJECT",
		pcf.UserIdentifier: "USERID", pcf.EventUserID: "USERID", pcf.ApplName: "APPLNAME", pcf.ApplType: "APPLTYPE",
		pcf.TimeSinceReset: "RESETINT", pcf.HighQDepth: "HIQDEPTH", pcf.MsgEnqCount: "MSGSIN", pcf.MsgDeqCount: "MSGSOUT",
		pcf.EventOrigin: "ORIGIN", pcf.ObjectType: "OBJTYPE", pcf.ReasonQualifier: "QUALIFIER", catalog.PCFQueueType: "TYPE",
		pcf.CommandCode: "COMMAND", pcf.CommandMQSC: "MQSC",
	}}
	for _, t := range catalog.Types() {
		numbers := catalog.PCFTypeOf(t.Type)
		v.names[numbers.NameSelector] = cmp.Or(v.names[numbers.NameSelector], t.Type)
		if numbers.ObjectType != 0 {
			v.values[pcf.Parameter{Selector: pcf.ObjectType, Value: numbers.ObjectType}] = t.Family
		}
		if numbers.QueueType != 0 {
			v.values[pcf.Parameter{Selector: catalog.PCFQueueType, Value: numbers.QueueType}] = t.Type
		}
		for _, a := range catalog.Attributes(t.Type) {
			v.learn(t.Type, a)
		}
	}
	return v
})

func (v vocabulary) learn(t catalog.Type, a catalog.Attribute) {
	words := a.Words
	if a.Kind == catalog.Flag {
		words = []string{"YES", "NO"}
	}
	for i, word := range append([]string{a.Default}, words...) {
		selector, value, ok := catalog.PCFAttribute(t, a.Name, word)
		if !ok {
			continue
		}
		v.names[selector] = cmp.Or(v.names[selector], a.Name)
		if number, ok := value.(int32); ok && i > 0 {
			p := pcf.Parameter{Selector: selector, Value: number}
			v.values[p] = cmp.Or(v.values[p], word)
		}
	}
}
