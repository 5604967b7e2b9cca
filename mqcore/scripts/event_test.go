package scripts

import (
	"fmt"

	"mqbridge/internal/mq/pcf"
)

// eventParameters are IBM's selectors, under the names that scripts use.
var eventParameters = map[string]int32{
	"MaxDepth": 15, "Seconds": 35, "HighDepth": 36, "Puts": 37, "Gets": 38, "ObjectType": 1016, "Qualifier": 1020,
	"BaseQ": 2002, "QMgr": 2015, "Q": 2016, "StreamQ": 2138, "Application": 3024, "User": 3025, "EventUser": 3045, "MQSC": 3075,
}

func addEvent(f fields, body []byte) error {
	event, err := pcf.Parse(body)
	f["Event.Type"], f["Event.Command"] = fmt.Sprint(event.Type), fmt.Sprint(event.Command)
	f["Event.Reason"], f["Event.Last"] = fmt.Sprint(int32(event.Reason)), fmt.Sprint(event.Last)
	for name, selector := range eventParameters {
		if value := event.Value(selector); value != nil {
			f["Event."+name] = fmt.Sprint(value)
		}
	}
	return err
}
