package mqwire

import (
	"bytes"
	"errors"
	"testing"

	"mqbridge/mqcore/message"
)

func structure(order Order, eyecatcher string, version int32, length int) Fields {
	f := Fields{make([]byte, length), order}
	f.SetText(0, 4, eyecatcher)
	f.SetInt(4, version)
	return f
}

// withString appends text to a structure, and points the MQCHARV at a place to it.
func withString(f Fields, at int, text string) Fields {
	f.SetInt(at+4, int32(len(f.Data)))
	f.SetInt(at+12, int32(len(text)))
	f.Data = append(f.Data, text...)
	return f
}

func credentials(order Order, start int, user, password string) Fields {
	f := structure(order, "CAUT", 1, start)
	f.SetInt(16, int32(len(user)))
	f.SetInt(20, int32(len(password)))
	f.Data = append(f.Data, user+password...)
	f.Data = append(f.Data, make([]byte, -len(f.Data)&3)...)
	return f
}

func TestCredentialsAreReadInBothForms(t *testing.T) {
	for _, order := range orders {
		for _, start := range []int{24, 32} {
			for _, want := range []string{"", "p", "pass word ", "a password longer than twelve"} {
				user, password, err := ParseCredentials(credentials(order, start, "app", want))
				if user != "app" || password != want || err != nil {
					t.Errorf("from %d: got %q, %q, %v; want %q", start, user, password, err, want)
				}
			}
		}
	}
}

func TestAnObjectDescriptorIncludesItsStrings(t *testing.T) {
	for _, order := range orders {
		f := withString(withString(structure(order, "OD", 4, 400), odObjectString, "prices/é"), odSelectionString, "a = 1")
		if _, _, err := CutObjectDescriptor(Fields{f.Data[:len(f.Data)-1], order}); !errors.Is(err, ErrMalformed) {
			t.Errorf("a string past the end gave %v", err)
		}
		od, rest, err := CutObjectDescriptor(Fields{append(f.Data, "\x00\x00next"...), order})
		if err != nil || string(rest.Data) != "next" {
			t.Fatalf("%q is left: %v", rest.Data, err)
		}
		if topic, selector, err := od.Strings(); topic != "prices/é" || selector != "a = 1" || err != nil {
			t.Errorf("got %q, %q, %v", topic, selector, err)
		}
	}
}

// FuzzStructures reads its input as every structure, and fills in every reply.
func FuzzStructures(f *testing.F) {
	for _, order := range orders {
		request := structure(order, "", 2, 152)
		request.SetInt(32, RequestHasSelection)
		request.SetInt(60, MatchMsgID|MatchCorrelID|MatchGroupID|MatchToken)
		for _, seed := range []Fields{
			structure(order, "ID", 0, 240), structure(order, "UID", 0, 132), credentials(order, 32, "app", "pw"),
			structure(order, "OD", 1, 168), withString(structure(order, "OD", 4, 400), odSelectionString, "a = 1"),
			withString(structure(order, "SD", 1, 312), sdName, "name"), structure(order, "PMO", 2, 152), structure(order, "GMO", 3, 100),
			{message.NewText("").AppendMQMD(nil, 2, order.Encoding()), order}, request,
		} {
			f.Add(seed.Data, order == BigEndian)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, bigEndian bool) {
		order := LittleEndian
		if bigEndian {
			order = BigEndian
		}
		// Buffers are reused, so what lies past a structure's end is another call's.
		const beyond = "the rest of a buffer"
		for name, parse := range parsers {
			buffer := append(bytes.Clone(data), beyond...)
			parse(t, Fields{buffer[:len(data)], order})
			if string(buffer[len(data):]) != beyond {
				t.Fatalf("%s wrote past the end", name)
			}
		}
	})
}

// wasCut reports whether a structure was split off, and checks that no byte went missing.
func wasCut(t *testing.T, whole, first, rest Fields, err error) bool {
	if err == nil && len(first.Data)+len(rest.Data) != len(whole.Data) || err != nil && !errors.Is(err, ErrMalformed) {
		t.Fatalf("%d bytes were cut into %d and %d: %v", len(whole.Data), len(first.Data), len(rest.Data), err)
	}
	return err == nil
}

var parsers = map[string]func(*testing.T, Fields){
	"initial data": func(t *testing.T, f Fields) {
		offer, err := ParseInitialData(f)
		if err != nil {
			return
		}
		channel, terms := offer.Channel(), Terms{Level: 12, SegmentSize: 4096, MessageSize: 1 << 20, Heartbeat: 5}
		offer.Answer(terms, Server{QMgr: "QM1", QMgrID: "QM1_1", Product: "MQMM"})
		// One that stops in the middle of a field is of no protocol level, and need never agree.
		whole := len(f.Data) <= idHeaderCoding || len(f.Data) >= idProduct
		if offer.Channel() != channel || whole && (offer.Terms() != terms || !offer.Answer(terms, Server{})) {
			t.Fatalf("an answer that is offered back is not agreed to: %+v", offer.Terms())
		}
	},
	"notices": func(_ *testing.T, f Fields) {
		_, _, _ = ParseUserID(f)
		_, _, _ = ParseCredentials(f)
		_, _ = ParseRequest(f)
		_, _, _ = CutCall(f)
		ParseNotification(f)
		ParseSocketAction(f)
	},
	"MQCONN": func(_ *testing.T, f Fields) {
		if c, err := ParseConnect(f); err == nil {
			c.QMgr()
			c.Application()
			c.SetConnected([24]byte{1})
		}
	},
	"MQOD": func(t *testing.T, f Fields) {
		if od, rest, err := CutObjectDescriptor(f); wasCut(t, f, od.Fields, rest, err) {
			_, _, _ = od.Strings()
			od.IsList()
			od.SetOpened("A", "B", "QM1")
			if name, _, _ := od.Names(); name != "A" {
				t.Fatalf("the name is %q", name)
			}
		}
	},
	"MQSD": func(t *testing.T, f Fields) {
		if sd, rest, err := CutSubscriptionDescriptor(f); wasCut(t, f, sd.Fields, rest, err) {
			_, _, _, _ = sd.Strings()
			sd.CorrelID()
		}
	},
	"MQMD": func(t *testing.T, f Fields) {
		// A reply's descriptor is written over the request's, so it must be as long.
		if d, version, rest, err := CutDescriptor(f); err == nil {
			wasCut(t, f, Fields{Data: d.AppendMQMD(nil, version, f.Order.Encoding())}, rest, nil)
		}
	},
	"MQPMO": func(t *testing.T, f Fields) {
		if pmo, rest, err := CutPutOptions(f); wasCut(t, f, pmo.Fields, rest, err) {
			pmo.SetPut("A", "QM1")
		}
	},
	"MQGMO": func(t *testing.T, f Fields) {
		if gmo, rest, err := CutGetOptions(f); wasCut(t, f, gmo.Fields, rest, err) {
			gmo.Selection(&message.Descriptor{})
			gmo.SetGot("A", [16]byte{1}, 1)
		}
	},
}

func TestAPairOfSurrogatesIsOneCharacter(t *testing.T) {
	for sent, want := range map[string]string{"x\xed\xa0\xbd\xed\xb8\x80y": "x😀y", "x😀y": "x😀y", "퀴퀴": "퀴퀴"} {
		od, _, _ := CutObjectDescriptor(withString(structure(BigEndian, "OD", 4, 400), odSelectionString, sent))
		if _, got, err := od.Strings(); got != want || err != nil {
			t.Errorf("%q gave %q, %v", sent, got, err)
		}
	}
}

func TestAPasswordFromJavaIsOneByteACharacter(t *testing.T) {
	for _, sent := range []string{"p\xe4ss", "päss"} {
		if _, got, err := ParseCredentials(credentials(BigEndian, 32, "app", sent)); got != "päss" || err != nil {
			t.Errorf("%q gave %q, %v", sent, got, err)
		}
	}
}
