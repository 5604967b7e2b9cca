// Package pcf writes and reads IBM's Programmable Command Format, as far as
// event messages need it. docs/events.md lists the events.
package pcf

import (
	"encoding/binary"
	"fmt"

	"mqbridge/mqcore/message"
)

// A message is a header and then its parameters. Every number has 32 bits, and
// every structure is padded to a multiple of four bytes:
//
//	MQCFH   type, 36, version, command, sequence number, control, completion code, reason, count
//	MQCFIN  3, 16, selector, value
//	MQCFST  4, length, selector, CCSID, length of the text, text
//	MQCFBS  9, length, selector, length of the bytes, bytes
//	MQCFGR  20, 16, selector, count; that many parameters follow, which the header does not count
const (
	typeInteger = 3
	typeString  = 4
	typeEvent   = 7
	typeBytes   = 9
	typeGroup   = 20

	headerLength    = 36
	parameterLength = 16 // without a text or bytes, and without a text's CCSID
)

// Message is one PCF message.
type Message struct {
	Type, Version, Command int32
	// Sequence counts from 1 through the messages of a set, the final one of which is Last.
	Sequence   int32
	Last       bool
	CompCode   int32
	Reason     message.Reason
	Parameters []Parameter
}

// Parameter is a selector and its value: an int32, string, []byte, or for a group []Parameter.
type Parameter struct {
	Selector int32
	Value    any
}

// Value returns the value of the first parameter with this selector, in a group or not, or else nil.
func (m Message) Value(selector int32) any { return find(m.Parameters, selector) }

func find(parameters []Parameter, selector int32) any {
	for _, p := range parameters {
		if p.Selector == selector {
			return p.Value
		}
		if group, ok := p.Value.([]Parameter); ok {
			if value := find(group, selector); value != nil {
				return value
			}
		}
	}
	return nil
}

// encode returns the message, little-endian and in CCSID 1208.
func (m Message) encode() []byte {
	var control int32
	if m.Last {
		control = 1
	}
	body := appendNumbers(nil, m.Type, headerLength, m.Version, m.Command, m.Sequence, control,
		m.CompCode, int32(m.Reason), int32(len(m.Parameters)))
	return appendParameters(body, m.Parameters)
}

func appendParameters(dst []byte, parameters []Parameter) []byte {
	for _, p := range parameters {
		switch v := p.Value.(type) {
		case int32:
			dst = appendNumbers(dst, typeInteger, parameterLength, p.Selector, v)
		case string:
			dst = appendNumbers(dst, typeString, parameterLength+4+aligned(len(v)), p.Selector, message.CCSIDUTF8, int32(len(v)))
			dst = appendAligned(dst, []byte(v))
		case []byte:
			dst = appendNumbers(dst, typeBytes, parameterLength+aligned(len(v)), p.Selector, int32(len(v)))
			dst = appendAligned(dst, v)
		case []Parameter:
			dst = appendNumbers(dst, typeGroup, parameterLength, p.Selector, int32(len(v)))
			dst = appendParameters(dst, v)
		default:
			panic(fmt.Sprintf("pcf: parameter %d has a value of type %T", p.Selector, v))
		}
	}
	return dst
}

func appendNumbers(dst []byte, numbers ...int32) []byte {
	for _, n := range numbers {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

func aligned(length int) int32 { return int32(length+3) &^ 3 }

func appendAligned(dst, data []byte) []byte {
	return append(append(dst, data...), make([]byte, int(aligned(len(data)))-len(data))...)
}
