package svrconn

import (
	"crypto/rand"
	"fmt"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// The Java clients open and subscribe through a second set of calls, the SPI. Each
// is a verb, a version and a reply size, and then blocks that start with an
// eyecatcher, a version and a length: one that goes both ways, and one in or out.
const (
	verbQuery     = 1
	verbReserve   = 6
	verbSubscribe = 7
	verbNotify    = 11
	verbOpen      = 12

	spiStartBytes = 12
	spiBlockBytes = 12
)

// spiVersions lists what a real server offers: for each verb the highest versions
// of its three blocks, and a flag. Those that no client was seen to use are refused.
var spiVersions = [][5]int32{
	{1, 2, 2, 2, 1}, {2, 1, 3, 1, 1}, {3, 2, 2, 3, 1}, {4, 1, 1, 1, 1}, {5, 1, 1, 1, 1}, {6, 1, 1, 1, 1},
	{7, 1, 1, 1, 1}, {8, 1, 1, 1, 1}, {}, {}, {11, 1, 1, 1, 1}, {12, 1, 2, 2, 1},
}

// spiBlock returns the block that goes in or out, and where it starts.
func spiBlock(arguments mqwire.Fields) (block mqwire.Fields, start int, err error) {
	start = spiStartBytes + int(arguments.Int(spiStartBytes+8))
	_, block, err = arguments.Cut("an SPI call", start)
	return block, start, err
}

// describeSPI names a call as the application made it.
func describeSPI(arguments mqwire.Fields) mqwire.Description {
	block, _, _ := spiBlock(arguments)
	switch verb := arguments.Int(0); verb {
	case verbOpen:
		options := block.From(spiBlockBytes)
		return mqwire.DescribeOpen(options.From(openOptionsLength(block)), options.Int(8))
	case verbSubscribe:
		return mqwire.DescribeSubscribe(spiSubscription(block))
	default:
		return mqwire.Description{Name: "SPI", Options: fmt.Sprint("verb ", verb)}
	}
}

func (c *conversation) spi(in *invocation) error {
	block, start, err := spiBlock(in.arguments)
	if err != nil {
		return err
	}
	block.SetBytes(3, 'O')
	switch order := in.header.Order; in.arguments.Int(0) {
	case verbQuery:
		in.results = order.Append(append(in.results[:start:start], "SPQO"...), 1, int32(16+20*len(spiVersions)), int32(len(spiVersions)))
		for _, row := range spiVersions {
			in.results = order.Append(in.results, row[:]...)
		}
		return nil
	case verbOpen:
		return c.spiOpen(in, block)
	case verbReserve:
		in.results = c.appendReservedIDs(append(in.results[:start:start], "SPRO"...), order)
		return nil
	case verbNotify:
		var id [24]byte
		copy(id[:], block.Bytes(20, len(id)))
		return c.interrupt(id, message.Reason(block.Int(16)))
	case verbSubscribe:
		return c.spiSubscribe(in, block)
	}
	return unsupported("this SPI call")
}

// appendReservedIDs gives a client a run of MsgIds for puts whose reply it will not
// wait for: how many, the place (from 1) of the two bytes in which it is to count,
// and the first of them.
func (c *conversation) appendReservedIDs(dst []byte, order mqwire.Order) []byte {
	const count, counterAt, blockBytes = 1<<16 - 1, 23, 44
	var first message.ID
	random := first[len(mqwire.AppendText(append(first[:0], "AMQ "...), c.Manager.Name(), 8)) : counterAt-1]
	_, _ = rand.Read(random) // It never fails.
	return append(order.Append(dst, 1, blockBytes, count, counterAt), first[:]...)
}

// openOptionsLength goes by the block's version. The options' own does not give
// their length: a client that reconnects says 1 for either.
func openOptionsLength(block mqwire.Fields) int {
	if block.Int(4) >= 2 {
		return 88
	}
	return 32
}

// jmsConsumerFlags are the internal options with which JMS, and no other client, opens a queue for input.
// The product name cannot tell: a JVM that uses both JMS and base Java gives whichever connected first.
const jmsConsumerFlags = 0x3

func (c *conversation) markJMSConsumer(handle int32) {
	o := c.objects[handle]
	o.jms = true
	if o.queue != nil {
		o.queue.ShowsLockedMessages() // That is how receiveBody works.
	}
	c.consumedByJMS = true
}

// spiOpen has a block of options and defaults, and then the object descriptor.
func (c *conversation) spiOpen(in *invocation, block mqwire.Fields) error {
	options := block.From(spiBlockBytes)
	length := openOptionsLength(block)
	od, _, err := mqwire.CutObjectDescriptor(options.From(length))
	if err != nil {
		return message.Errorf(message.ReasonODError, "%w", err)
	}
	o, err := c.open(od, options.Int(8))
	if err != nil {
		return err
	}
	in.handle = o.handle
	if options.Int(12)&jmsConsumerFlags == jmsConsumerFlags {
		c.markJMSConsumer(o.handle)
	}
	setDefaults(options.From(16), o)
	if length > 32 && o.queue != nil {
		start := len(in.results) - len(block.Data)
		in.results = in.results[:start+spiBlockBytes+length+len(od.Data)]
		in.data = emptyPolicy(o.queue.Name())
		options.SetInt(80, int32(len(in.results)-start))
		options.SetInt(84, int32(len(in.data)))
		block.SetInt(8, int32(len(in.results)-start+len(in.data)))
	}
	return nil
}

// emptyPolicy says, in big-endian PCF, that messages on a queue are neither signed
// nor encrypted. Without it a client looks for a policy queue at every open.
func emptyPolicy(queue string) []byte {
	const number, text = 3, 4
	order := mqwire.BigEndian
	policy := order.Append(make([]byte, 0, 216), 8, 36, 3, 0, 1, 1, 0, 0, 8, number, 16, 5, 1, text, 68, 6, 819, 48)
	policy = mqwire.AppendText(policy, queue, 48)
	for _, selector := range [...]int32{7, 8, 9, 14, 10, 12} {
		policy = order.Append(policy, number, 16, selector, 0)
	}
	return policy
}
