package record

import (
	"bytes"
	"encoding/json"
	"math/big"
	"reflect"
	"testing"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// exactly decodes JSON with each number as the fraction that it stands for.
func exactly(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // No data is a null.
	var settle func(any) any
	settle = func(node any) any {
		switch v := node.(type) {
		case json.Number:
			if _, isModest := exactNumber(v).decimal(); isModest {
				fraction, _ := new(big.Rat).SetString(string(v))
				return json.Number(fraction.String())
			}
			return json.Number(exactNumber(v).significantDigits())
		case []any:
			for i := range v {
				v[i] = settle(v[i])
			}
		case map[string]any:
			for name := range v {
				v[name] = settle(v[name])
			}
		}
		return node
	}
	return settle(value)
}

func FuzzEncode(f *testing.F) {
	f.Add([]byte(`{"a":[1.10,"\ud83d\ude00\n",null,99999999999999999999],"b":{}}`), false)
	f.Add([]byte(`{"schema":{"type":"struct","fields":[{"field":"id","type":"map","keys":{"type":"int8"},"values":{"type":"bytes",`+
		`"name":"`+logicalDecimal+`","parameters":{"scale":"2"},"default":1}}]},"payload":{"id":[[1,null]]}}`), false)
	f.Add(text("1", message.Property{Name: "jms.Cid", Value: "ID:00"}, message.Property{Name: "a", Value: 1.5}).WithPropertiesInRFH2().Body, true)
	plain := mustEncoder(f, asJSON)
	others := []*Encoder{
		mustEncoder(f, asJSON, withSchemas, keys{"value.converter.schemas.enable": "true"}, transform(valueToKey, "fields", "id")),
		mustEncoder(f, asJSON, withSchemas, asText),
		mustEncoder(f, asText, withHeaders, keys{"mq.record.builder.key.header": keyCorrelationIDBytes, "header.converter": jsonConverter}),
	}
	f.Fuzz(func(t *testing.T, body []byte, hasRFH2 bool) {
		m := text(string(body))
		if hasRFH2 {
			m.Format = message.FormatRFH2
		}
		r, err := plain.Encode(m)
		if r.Value != nil && !json.Valid(r.Value) {
			t.Fatalf("%q is not JSON", r.Value)
		}
		const withinLimits = min(maxJSONDepth, maxNumberLength)
		if json.Valid(body) && utf8.Valid(body) && len(body) < withinLimits && !bytes.Contains(bytes.ToLower(body), []byte(`\ud`)) {
			if err != nil || !reflect.DeepEqual(exactly(r.Value), exactly(body)) {
				t.Fatalf("%q became %q: %v", body, r.Value, err)
			}
		}
		for _, e := range others {
			if _, err := e.Encode(m); err != nil && e.EncodeRefused(m, err).Value == nil {
				t.Fatal("a dead letter has no value")
			}
		}
	})
}
