package channel

import "mqbridge/internal/mqwire"

func (c *conversation) subscribePlainly(*invocation) error { return unsupported("MQSUB") }

func (c *conversation) spiSubscribe(*invocation, mqwire.Fields) error {
	return unsupported("subscribing")
}
