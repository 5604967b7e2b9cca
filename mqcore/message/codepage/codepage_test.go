package codepage

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

// testenv/codepages compares every character with other converters.

func TestATableIsBuiltOnlyWhenTextIsConverted(t *testing.T) {
	page := &Page{ccsid: 930, scheme: mixedEBCDIC}
	if !page.IsEBCDIC() || page.ExtendsASCII() || page.loaded != nil {
		t.Fatal("asking about the code page has built its table")
	}
	if text, _ := page.Decode([]byte{0xC1}); text != "A" {
		t.Errorf("got %q", text)
	}
}

func FuzzConversion(f *testing.F) {
	for _, seed := range []string{"A\n注文😀か\u309A", "\x0E\x49\x44\x15\x0F\x25", "\x8E\xA2\xA1", "\x81\x30\x81\x30\x94\x39\xFC\x36\xFE"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, ccsid := range []int32{37, 290, 930, 943, 954, 964, 1364, 1399, 5488} {
			page := Lookup(ccsid)
			text, exact := page.Decode(data)
			if !utf8.ValidString(text) || !exact && !strings.ContainsRune(text, utf8.RuneError) {
				t.Fatalf("CCSID %d: %x is %q, exact %v", ccsid, data, text, exact)
			}
			if exact && page.IsEBCDIC() {
				other, _ := Lookup(939).Encode(text)
				CopyLineEnds(other, data)
				if bytes.Count(other, []byte{ebcdicNL}) != bytes.Count(data, []byte{ebcdicNL}) {
					t.Fatalf("CCSID %d: the line ends of %x became those of %x", ccsid, data, other)
				}
			}
			encoded, exact := page.Encode(string(data))
			if back, readable := page.Decode(encoded); !readable || exact && back != string(data) {
				t.Fatalf("CCSID %d: %q is %x, which is %q", ccsid, data, encoded, back)
			}
		}
	})
}

func BenchmarkConversion(b *testing.B) {
	for name, c := range map[string]struct {
		ccsid int32
		text  string
	}{"37": {37, `{"order":17,"city":"Köln"}`}, "930": {930, `{"注文":17,"都市":"東京都"}`}, "943": {943, `{"注文":17,"都市":"東京都"}`}} {
		page, text := Lookup(c.ccsid), strings.Repeat(c.text, 40)
		data, _ := page.Encode(text)
		b.Run("decode/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				page.Decode(data)
			}
		})
		b.Run("encode/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				page.Encode(text)
			}
		})
	}
}
