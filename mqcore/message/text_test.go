package message

import (
	"testing"

	"mqbridge/mqcore/message/codepage"
)

func TestTextFollowsTheDeclaredCCSID(t *testing.T) {
	const big, little = EncodingBigEndian, EncodingLittleEndian
	for _, c := range []struct {
		ccsid, encoding int32
		data, want      string
	}{
		{0, big, "é", "é"},
		{367, big, "a", "a"},
		{37, big, "\xD6\xD9\xC4\xF1\x00\x25\x14\x91\x9F", "ORD1\x00\n\u009Dj¤"},
		{37, big, "123\xD6\xD9\xC4\xF1", "\u0091\x16\u0093ORD1"},
		{500, big, "\x4A\x5A\x4F\xBB\x9F", "[]!|¤"},
		{1047, big, "\xAD\xBD", "[]"},
		{1140, big, "\xBA\x9F", "[€"},
		{1148, big, "\x4A\x9F", "[€"},
		{273, big, "\x4A\xA1\x9F", "Äß¤"},
		{1141, big, "\x4A\xA1\x9F", "Äß€"},
		{1142, big, "\x5A\x9F", "€]"},
		{285, big, "\x5B\x4A", "£$"},
		{819, big, "\xE9\x80", "é\u0080"},
		{923, big, "\xA4\x85", "€\u0085"},
		{1252, big, "\xE9\x80", "é€"},
		{437, big, "\x82\x9B", "é¢"},
		{850, big, "\x82\x9B", "éø"},
		{1047, big, "\xC0\x15\x7F\x81\x7F\x7A\xF1\x15\xD0", "{\n\"a\":1\n}"},
		{943, big, "\x92\x8D\x95\xB6", "注文"},
		{930, big, "\x0E\x49\x44\x45\xCA\x0F", "注文"},
		{930, big, "\x0F\xC1\x0E\x0E\x49\x44\x0F\x0E\x45\xCA", "A注文"}, // Needless shifts, and no last one.
		{1399, big, "\x0E\xEC\xB5\x0F", "か\u309A"},
		{943, big, `\~`, `\~`},
		{5050, big, `\~`, "¥‾"},
		{5488, big, "\x81\x30\x81\x30\x94\x39\xFC\x36", "\u0080😀"},
		{1200, big, "\x00a\xD8\x3D\xDE\x00", "a😀"},
		{1200, little, "a\x00", "a"},
		{1200, little, "\xFE\xFF\x00a", "a"},
		{1201, little, "\x00a", "a"},
		{1202, big, "a\x00", "a"},
	} {
		got, err := Payload{Data: []byte(c.data), CCSID: c.ccsid, Encoding: c.encoding}.Text()
		if got != c.want || err != nil {
			t.Errorf("CCSID %d, %x: got %q, %v; want %q", c.ccsid, c.data, got, err, c.want)
		}
	}
}

func TestTextNeverSubstitutes(t *testing.T) {
	for _, c := range []struct {
		ccsid int32
		data  string
		want  Reason
	}{
		{9999, "a", ReasonSourceCCSIDError},
		{1208, "\xE9", ReasonNotConverted},
		{367, "é", ReasonNotConverted},
		{1252, "\x81", ReasonNotConverted},
		{943, "a\x92", ReasonNotConverted},
		{943, "\x92 ", ReasonNotConverted},
		{930, "\x0E\x49\x0F", ReasonNotConverted},
		{5488, "\x94\x39\xFC", ReasonNotConverted},
		{5488, "\xE3\x32\x9A\x36", ReasonNotConverted}, // One past U+10FFFF.
		{1200, "\x00", ReasonNotConverted},
		{1200, "\xD8\x3D", ReasonNotConverted},
		{1200, "\xD8\x3D\x00a", ReasonNotConverted},
	} {
		if _, err := (Payload{Data: []byte(c.data), CCSID: c.ccsid}).Text(); ReasonOf(err) != c.want {
			t.Errorf("CCSID %d, %x: got %v, want reason %d", c.ccsid, c.data, err, c.want)
		}
	}
}

func TestEveryEBCDICLineEndIsALineFeed(t *testing.T) {
	for _, ccsid := range codepage.CCSIDs() {
		if IsEBCDIC(ccsid) {
			if text, err := DecodeText([]byte{0x15, 0x25}, ccsid, EncodingBigEndian); text != "\n\n" {
				t.Errorf("CCSID %d: got %q, %v", ccsid, text, err)
			}
		}
	}
}

func TestEncodeTextNeverSubstitutes(t *testing.T) {
	for _, c := range []struct {
		ccsid int32
		text  string
		want  Reason
	}{
		{9999, "a", ReasonTargetCCSIDError},
		{819, "€", ReasonNotConverted},
		{930, "\u301C", ReasonNotConverted}, // It has only a likeness.
		{5488, "\xFF", ReasonNotConverted},
		{1200, "\xFF", ReasonNotConverted},
	} {
		if _, err := EncodeText(c.text, c.ccsid, EncodingBigEndian); ReasonOf(err) != c.want {
			t.Errorf("CCSID %d, %q: got %v, want reason %d", c.ccsid, c.text, err, c.want)
		}
	}
}
