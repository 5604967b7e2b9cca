package catalog

import (
	"cmp"
	hexadecimal "encoding/hex"
	"strconv"
	"strings"
)

// PCFQueueType is the selector of PCFType.QueueType, MQIA_Q_TYPE.
const PCFQueueType = 20

// pcfObjectName, MQCACF_OBJECT_NAME, names an object whose type has no selector of its own.
const pcfObjectName = 3046

// A selector's range gives the type of its value.
const (
	lastIntegerSelector = 2000
	lastTextSelector    = 4000
)

// PCFType is how IBM's Programmable Command Format refers to a type of object.
type PCFType struct {
	ObjectType   int32 // MQOT_*, or 0 if there is none
	QueueType    int32 // MQQT_*, or 0 for what is not a queue
	NameSelector int32
}

// pcfAttribute is an attribute's selector, and the number of each word that it takes.
type pcfAttribute struct {
	selector int32
	words    pcfWords
}

type pcfWords map[string]int32

// PCFTypeOf returns the numbers of a type.
func PCFTypeOf(t Type) PCFType {
	found := pcfTypes[t]
	found.NameSelector = cmp.Or(found.NameSelector, pcfObjectName)
	return found
}

// PCFCommand returns the MQCMD_* that does what an MQSC verb does to a type, or 0 if there is none.
func PCFCommand(verb string, t Type) int32 { return pcfCommands[pcfFamily(t)][verb] }

// PCFAttribute returns an attribute's selector, and its canonical value as an int32,
// string or []byte. It returns false if the attribute, or this value, has no number here.
func PCFAttribute(t Type, keyword, canonical string) (selector int32, value any, ok bool) {
	a, ok := pcfAttributes[pcfFamily(t)][keyword]
	switch {
	case !ok:
		return 0, nil, false
	case a.selector > lastTextSelector:
		data, err := hexadecimal.DecodeString(canonical)
		return a.selector, data, err == nil
	case a.selector > lastIntegerSelector:
		// C programs copy a name's field whole, so it has its full width.
		if row, _ := Lookup(t, keyword); row.Kind == Name {
			canonical += strings.Repeat(" ", max(0, row.Max-len(canonical)))
		}
		return a.selector, canonical, true
	}
	if number, isWord := a.words[canonical]; isWord {
		return a.selector, number, true
	}
	number, err := strconv.ParseInt(canonical, 10, 32)
	return a.selector, int32(number), err == nil
}

func pcfFamily(t Type) Type {
	info, _ := LookupType(t)
	return cmp.Or(info.Family, t)
}
