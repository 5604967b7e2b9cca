package pcf

import (
	"bytes"
	"encoding/binary"
	"strings"

	"mqbridge/mqcore/message"
)

// maxGroupDepth is how deep groups may nest. Events need one level.
const maxGroupDepth = 8

// Parse reads a message in either byte order that holds integers, strings, byte
// strings and groups. Strings lose their padding and are not converted. Its
// errors are ReasonPCFError.
func Parse(body []byte) (Message, error) {
	p := parser{unread: body, order: binary.LittleEndian}
	if len(body) >= headerLength && p.number(1) != headerLength {
		p.order = binary.BigEndian
	}
	if len(body) < headerLength || p.number(1) != headerLength {
		return Message{}, malformed("it does not start with an MQCFH")
	}
	m := Message{
		Type: p.number(0), Version: p.number(2), Command: p.number(3), Sequence: p.number(4),
		Last: p.number(5) == 1, CompCode: p.number(6), Reason: message.Reason(p.number(7)),
	}
	count := p.number(8)
	p.unread = body[headerLength:]
	var err error
	if m.Parameters, err = p.parameters(count, 0); err != nil {
		return Message{}, err
	}
	if len(p.unread) > 0 {
		return Message{}, malformed("%d bytes follow its last parameter", len(p.unread))
	}
	return m, nil
}

type parser struct {
	unread []byte
	order  binary.ByteOrder
}

// number returns a field, by its position, of the structure that comes next.
func (p *parser) number(position int) int32 { return int32(p.order.Uint32(p.unread[4*position:])) }

func (p *parser) parameters(count int32, depth int) ([]Parameter, error) {
	if depth > maxGroupDepth {
		return nil, malformed("its groups nest more than %d deep", maxGroupDepth)
	}
	if count < 0 {
		return nil, malformed("it counts %d parameters", count)
	}
	var parameters []Parameter
	for range count {
		parameter, err := p.parameter(depth)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, parameter)
	}
	return parameters, nil
}

func (p *parser) parameter(depth int) (Parameter, error) {
	if len(p.unread) < parameterLength || p.number(1) < parameterLength || int(p.number(1)) > len(p.unread) {
		return Parameter{}, malformed("a parameter is cut short")
	}
	kind, length, selector, number := p.number(0), p.number(1), p.number(2), p.number(3)
	data := p.unread[parameterLength:length]
	p.unread = p.unread[length:]
	switch kind {
	case typeInteger:
		return Parameter{selector, number}, nil
	case typeGroup:
		group, err := p.parameters(number, depth+1)
		return Parameter{selector, group}, err
	case typeBytes:
		if number >= 0 && int(number) <= len(data) {
			return Parameter{selector, bytes.Clone(data[:number])}, nil
		}
	case typeString:
		if len(data) >= 4 && int64(p.order.Uint32(data)) <= int64(len(data)-4) {
			return Parameter{selector, strings.TrimRight(string(data[4:][:p.order.Uint32(data)]), " \x00")}, nil
		}
	default:
		return Parameter{}, malformed("parameter %d has type %d, which events do not use", selector, kind)
	}
	return Parameter{}, malformed("the value of parameter %d is longer than its structure", selector)
}

func malformed(format string, args ...any) error {
	return message.Errorf(message.ReasonPCFError, "not a PCF event: "+format, args...)
}
