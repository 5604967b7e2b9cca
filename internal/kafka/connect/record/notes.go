package record

// Notes returns how this config's records differ from IBM's, and what its
// consumers may not expect.
func (e *Encoder) Notes() (notes []string) {
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	o := e.options
	isJSON := o.Builder == jsonBuilder
	hasTextKey := o.KeyHeader != "" && o.KeyHeader != keyCorrelationIDBytes

	note(o.IDHeaders, "records gain the headers MQ-MsgId and MQ-CorrelId; mqbridge.id.headers=false leaves them out")
	note(!isJSON && e.value.class == stringConverter,
		`a body of bytes is written unchanged, where IBM's connector with StringConverter writes "[B@" and an address`)
	note(o.KeyHeader == keyCorrelationIDBytes && e.key.class == stringConverter,
		`the key's bytes are written unchanged, where IBM's connector with StringConverter writes "[B@" and an address`)
	note(o.KeyHeader == keyCorrelationID || o.KeyHeader == keyDestination,
		"a message with no "+o.KeyHeader+" gets a null key, where IBM's connector fails")
	note(isJSON, "a JSON number that does not fit Java's long or double stays exact, and a value that does not fit its schema is refused, where IBM's connector changes them")

	note(!o.BodyJMS && !isJSON, "a message's RFH2 header, which JMS senders add, stays in front of the value; mq.message.body.jms=true removes it")
	note(!o.BodyJMS && isJSON, "a message with an RFH2 header, which JMS senders add, is refused as not JSON; mq.message.body.jms=true removes the header")
	note(e.value.class != jsonConverter || o.BodyJMS || isJSON, "a message with no body gets a null value, which deletes its key from a compacted topic")
	note(o.BodyJMS && !isJSON && e.value.class == byteArrayConverter,
		"ByteArrayConverter refuses every text message while mq.message.body.jms=true; use StringConverter, which takes both text and bytes")
	note(isJSON && e.value.class == byteArrayConverter, "ByteArrayConverter refuses parsed JSON; use JsonConverter")
	note(hasTextKey && e.key.class == byteArrayConverter, "ByteArrayConverter refuses the key "+o.KeyHeader+", which is text; use StringConverter")
	note(o.CopyProperties && e.header.class == byteArrayConverter, "ByteArrayConverter refuses every header that is not bytes; use SimpleHeaderConverter")
	note(o.ReadMQMD && !o.CopyProperties, "mq.message.mqmd.read adds no headers unless mq.jms.properties.copy.to.kafka.headers=true")
	return notes
}
