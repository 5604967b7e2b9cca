package scripts

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

// bits are the values of IBM's MQRO_* and MQMF_* constants.
var bits = map[string]int32{
	"PAN": 0x1, "NAN": 0x2, "ACTIVITY": 0x4, "PASS_CORREL_ID": 0x40, "PASS_MSG_ID": 0x80,
	"COA": 0x100, "COA_WITH_DATA": 0x300, "COA_WITH_FULL_DATA": 0x700,
	"COD": 0x800, "COD_WITH_DATA": 0x1800, "COD_WITH_FULL_DATA": 0x3800,
	"EXPIRATION": 0x200000, "EXPIRATION_WITH_DATA": 0x600000, "EXPIRATION_WITH_FULL_DATA": 0xE00000,
	"EXCEPTION": 0x1000000, "EXCEPTION_WITH_DATA": 0x3000000, "EXCEPTION_WITH_FULL_DATA": 0x7000000,
	"PASS_DISCARD_AND_EXPIRY": 0x4000, "DISCARD_MSG": 0x8000000,

	"SEGMENTATION_ALLOWED": 0x1, "SEGMENT": 0x2, "LAST_SEGMENT": 0x4, "MSG_IN_GROUP": 0x8, "LAST_MSG_IN_GROUP": 0x10,
}

func idOf(word string) message.ID {
	id, err := message.ParseID(word)
	if err != nil && word != "none" {
		id = message.ID{}
		copy(id[:], word)
	}
	return id
}

// spell turns a script's value for a field into the form that results have.
func spell(field, value string) string {
	switch strings.TrimPrefix(field, "Inner.") {
	case "MsgId", "CorrelId", "GroupId":
		return idOf(value).String()
	case "Report", "MsgFlags":
		var sum int32
		for name := range strings.SplitSeq(value, "+") {
			if bits[name] == 0 {
				return value
			}
			sum |= bits[name]
		}
		return fmt.Sprint(sum)
	}
	return value
}

func setField(msg *message.Message, word string) error {
	name, value, _ := strings.Cut(word, "=")
	if property, found := strings.CutPrefix(name, "prop."); found {
		msg.Properties = append(msg.Properties, message.Property{Name: property, Value: value})
		return nil
	}
	if name == "Length" {
		length, err := strconv.Atoi(value)
		msg.Body = append(msg.Body, bytes.Repeat([]byte("."), max(length-len(msg.Body), 0))...)
		return err
	}
	field := reflect.ValueOf(&msg.Descriptor).Elem().FieldByNameFunc(func(s string) bool { return strings.EqualFold(s, name) })
	if !field.IsValid() {
		return fmt.Errorf("there is no field or option %q", name)
	}
	switch target := field.Addr().Interface().(type) {
	case *string:
		*target = value
	case *message.ID:
		*target = idOf(value)
	case *[32]byte:
		copy(target[:], value)
	default:
		_, err := fmt.Sscan(spell(name, value), target)
		return err
	}
	return nil
}

func ownFields(r *message.Record) fields {
	f := fields(maps.Collect(r.Headers()))
	f["Body"], f["Length"] = string(r.Body), strconv.Itoa(len(r.Body))
	f["Properties"] = strconv.Itoa(len(r.AllProperties()))
	for _, p := range r.AllProperties() {
		f["prop."+p.Name] = p.Text()
	}
	return f
}

// fieldsOf also looks into the body. It reads headers at IBM's offsets, so that a
// mistake shared by the product's writer and reader does not go unseen.
func fieldsOf(r *message.Record) (f fields, err error) {
	f, inner := ownFields(r), *r
	text := func(offset, length int) string { return strings.TrimRight(string(r.Body[offset:offset+length]), " ") }
	number := func(offset int) string {
		if r.Encoding == message.EncodingBigEndian {
			return fmt.Sprint(binary.BigEndian.Uint32(r.Body[offset:]))
		}
		return fmt.Sprint(binary.LittleEndian.Uint32(r.Body[offset:]))
	}
	switch r.Format {
	case "MQDEAD":
		if _, err := inner.RemoveDeadLetterHeader(); err != nil {
			return nil, err
		}
		maps.Copy(f, fields{
			"DLH.StrucId": text(0, 4), "DLH.Reason": number(8), "DLH.DestQ": text(12, 48), "DLH.DestQMgr": text(60, 48),
			"DLH.Format": text(116, 8), "DLH.PutDate": text(156, 8), "DLH.PutTime": text(164, 8),
		})
	case "MQXMIT":
		if _, err := inner.RemoveTransmissionHeader(); err != nil {
			return nil, err
		}
		maps.Copy(f, fields{
			"XQH.StrucId": text(0, 4), "XQH.RemoteQ": text(8, 48), "XQH.RemoteQMgr": text(56, 48), "XQH.MsgDesc": text(104, 4),
		})
	case "MQEVENT":
		return f, addEvent(f, r.Body)
	default:
		return f, nil
	}
	behind, err := fieldsOf(&inner)
	for name, value := range behind {
		f["Inner."+name] = value
	}
	f["Body"] = behind["Body"]
	return f, err
}
