package record

import (
	"errors"
	"strconv"
	"time"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
	"mqbridge/sinks/kafka"
)

const contextPrefix = "__connect.errors."

// EncodeRefused returns the dead-letter record of a message. Its value is the
// original bytes in any code page, which no transform touches.
func (e *Encoder) EncodeRefused(m *message.Record, cause error) kafka.Record {
	j := e.receive(m, true)
	original := j.body
	if j.class != classText && j.class != classBytes {
		original = wholeBody(j.delivered)
	}
	if original.Data == nil {
		original.Data = []byte{}
	}
	r := kafka.Record{Timestamp: recordTime(j.timestamp())}
	// Every converter takes bytes.
	r.Value, _ = e.value.convert(datum{optionalBytes, original.Data})

	var properties []message.Property
	if e.options.CopyProperties {
		properties = j.properties(e.options.ReadMQMD)
	}
	if e.options.ContextHeaders {
		properties = append(properties, e.context(&j, cause)...)
	}
	var err error
	if r.Headers, err = e.convertHeaders(e.header, properties); err != nil {
		// The header converter may be why the message is here. This one refuses nothing.
		r.Headers, _ = e.convertHeaders(converter{class: simpleHeaderConverter}, properties)
	}
	if e.options.IDHeaders {
		r.Headers = append(appendIDHeaders(r.Headers, m),
			kafka.Header{Key: envelope.Prefix + "Format", Value: []byte(original.Format)},
			kafka.Header{Key: envelope.Prefix + "CCSID", Value: strconv.AppendInt(nil, int64(original.CCSID), 10)},
			kafka.Header{Key: envelope.Prefix + "Encoding", Value: strconv.AppendInt(nil, int64(original.Encoding), 10)})
	}
	return r
}

// context returns the headers that say why a message was refused. They name the
// Java class that a consumer would expect for that kind of failure.
func (e *Encoder) context(j *jmsMessage, cause error) []message.Property {
	class := "org.apache.kafka.connect.errors.DataException"
	if _, isOurs := errors.AsType[*refusal](cause); !isOurs {
		class = "org.apache.kafka.common.KafkaException"
	} else if j.class != classText && j.class != classBytes {
		class = "com.ibm.eventstreams.connect.mqsource.builders.RecordBuilderException"
	}
	return []message.Property{
		{Name: contextPrefix + "topic", Value: e.options.Topic},
		{Name: contextPrefix + "exception.class.name", Value: class},
		{Name: contextPrefix + "exception.message", Value: cause.Error()},
		{Name: contextPrefix + "jms.message.id", Value: idPrefix + j.record.MsgID.String()},
		{Name: contextPrefix + "jms.timestamp", Value: j.timestamp()},
		{Name: contextPrefix + "mq.queue", Value: e.options.Queue},
		{Name: contextPrefix + "timestamp", Value: time.Now().UnixMilli()},
		{Name: contextPrefix + "exception.stacktrace", Value: class + ": " + cause.Error()},
	}
}
