package message

import "testing"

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
		{1200, "\x00", ReasonNotConverted},
		{1200, "\xD8\x3D", ReasonNotConverted},
		{1200, "\xD8\x3D\x00a", ReasonNotConverted},
	} {
		if _, err := (Payload{Data: []byte(c.data), CCSID: c.ccsid}).Text(); ReasonOf(err) != c.want {
			t.Errorf("CCSID %d, %x: got %v, want reason %d", c.ccsid, c.data, err, c.want)
		}
	}
}

func TestEBCDICConvertsEveryByteBothWays(t *testing.T) {
	for ccsid, page := range codePages {
		if !page.isEBCDIC() {
			continue
		}
		for b := range 256 {
			text, _ := page.decode([]byte{byte(b)})
			if back, err := EncodeText(text, ccsid, EncodingBigEndian); err != nil || len(back) != 1 || back[0] != byte(b) {
				t.Errorf("CCSID %d: %02x is %q, which comes back as %x, %v", ccsid, b, text, back, err)
			}
		}
	}
}
