package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

const (
	defaultBuilder = "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"
	jsonBuilder    = "com.ibm.eventstreams.connect.mqsource.builders.JsonRecordBuilder"
)

// The values of mq.record.builder.key.header.
const (
	keyMessageID          = "JMSMessageID"
	keyCorrelationID      = "JMSCorrelationID"
	keyCorrelationIDBytes = "JMSCorrelationIDAsBytes"
	keyDestination        = "JMSDestination"
	keyGroupID            = "JMSXGroupID"
)

var keyHeaders = []string{keyMessageID, keyCorrelationID, keyCorrelationIDBytes, keyDestination, keyGroupID}

func (e *Encoder) configureBuilder(problems *problemList) {
	o := &e.options
	if o.Builder = strings.TrimSpace(o.Builder); o.Builder != defaultBuilder && o.Builder != jsonBuilder {
		problems.add("mq.record.builder", "%q is not supported, as no Java code runs here; use %s or %s", o.Builder, defaultBuilder, jsonBuilder)
	}
	if content := strings.TrimSpace(o.JSONSchemaContent); o.Builder == jsonBuilder && o.JSONSchemas && content != "" {
		node, err := readJSON([]byte(content))
		if err == nil {
			e.schema, err = readSchema(node, new(growth))
		}
		if err != nil {
			problems.add("mq.record.builder.json.schema.content", "%v", err)
		}
	}
	if o.KeyHeader = strings.TrimSpace(o.KeyHeader); o.KeyHeader != "" && !slices.Contains(keyHeaders, o.KeyHeader) {
		problems.add("mq.record.builder.key.header", "%q is not one of %s", o.KeyHeader, strings.Join(keyHeaders, ", "))
	}
	switch err := e.bridgeKey.UnmarshalText([]byte(strings.TrimSpace(o.BridgeKey))); {
	case err != nil:
		problems.add("mqbridge.key", "%v", err)
	case e.bridgeKey != "" && o.KeyHeader != "":
		problems.add("mqbridge.key", "mq.record.builder.key.header is set too; keep one of them")
	}
}

func (e *Encoder) buildValue(j *jmsMessage) (datum, error) {
	isJSON := e.options.Builder == jsonBuilder
	switch {
	case j.class == classBytes && isJSON:
		d, err := e.parse(j.body.Data)
		if err != nil && j.body.Format == message.FormatRFH2 {
			err = errors.New("its body is not JSON, as it starts with an RFH2 header; set mq.message.body.jms=true to remove the header")
		}
		return d, err
	case j.class == classBytes:
		var d datum
		if !e.options.BodyJMS {
			d.schema = optionalBytes
		}
		if len(j.body.Data) > 0 {
			d.value = j.body.Data
		}
		return d, nil
	case j.class == classText:
		text, err := j.body.Text()
		switch {
		case err != nil:
			return datum{}, err
		case isJSON:
			return e.parse([]byte(text))
		}
		return datum{value: text}, nil
	case j.class == classNone && !isJSON:
		return datum{}, nil
	case j.class == classNone:
		return datum{}, errors.New("it has no body, so it holds no JSON")
	}
	return datum{}, fmt.Errorf("it is a JMS %s, and only text and bytes are supported; with mq.message.body.jms=false DefaultRecordBuilder sends it whole", j.class)
}

func (e *Encoder) parse(data []byte) (d datum, err error) {
	if len(data) == 0 {
		return datum{}, nil
	}
	node, err := readJSON(data)
	if err != nil {
		return d, fmt.Errorf("its body is %w", err)
	}
	if d.schema = e.schema; e.options.JSONSchemas && d.schema == nil {
		o, _ := node.(object)
		if len(o) != 2 || slices.ContainsFunc(o, func(m entry) bool { return m.key != "schema" && m.key != "payload" }) {
			return d, errors.New(`its body must have just "schema" and "payload"; for plain JSON set mq.record.builder.json.schemas.enable=false`)
		}
		if node = o.get("payload"); o.get("schema") != nil {
			if d.schema, err = readSchema(o.get("schema"), new(growth)); err != nil {
				return d, fmt.Errorf("its schema cannot be used: %w", err)
			}
		}
	}
	if d.schema == nil {
		return datum{value: schemaless(node)}, nil
	}
	if d.value, err = d.schema.read(node, new(growth)); err != nil {
		return d, fmt.Errorf("its body does not fit the schema: %w", err)
	}
	return d, nil
}

// buildKey gives a message that lacks the key's source a null key.
func (e *Encoder) buildKey(j *jmsMessage) datum {
	var text string
	switch e.options.KeyHeader {
	case keyMessageID:
		text = j.record.MsgID.String()
	case keyCorrelationID:
		text = strings.TrimPrefix(j.correlationID(), idPrefix)
	case keyCorrelationIDBytes:
		return datum{optionalBytes, j.correlationBytes()}
	case keyDestination:
		text = j.destination()
	case keyGroupID:
		text = j.groupID()
	default:
		if e.bridgeKey == "" {
			return datum{}
		}
		key := e.bridgeKey.Of(j.record)
		switch {
		case key == nil:
			return datum{}
		case e.key.class == byteArrayConverter:
			return datum{optionalBytes, key}
		}
		text = string(key)
	}
	switch {
	case text == "" && e.options.KeyHeader == keyGroupID:
		// JsonConverter spells this null out, as it does for IBM's connector.
		return datum{schema: optionalString}
	case text == "":
		return datum{}
	}
	return datum{optionalString, text}
}
