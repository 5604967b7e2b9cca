package codepages

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"mqbridge/mqcore/message/codepage"
	"mqbridge/testenv"
)

const shiftOut, shiftIn, ebcdicNL, ebcdicLF = "\x0E", "\x0F", "\x15", "\x25"

// others names the converters of the CCSIDs that IBM's client lacks, where that is not just iconv's "IBM" and the number.
var others = map[int32]struct{ java, iconv string }{
	914: {"ISO-8859-4", "ISO-8859-4"}, 1125: {"", "CP1125"}, 1168: {"KOI8-U", "KOI8-U"},
	1363: {"x-windows-949", "CP949"}, 1386: {"GBK", "GBK"},
	5351: {"windows-1255", ""}, 5352: {"windows-1256", ""}, 5354: {"windows-1258", ""}, 9447: {"windows-1255", ""}, 9449: {"windows-1257", ""},
}

// miswritten is the one character that each of these gets wrong, so that it cannot read it back:
// iconv writes a dollar sign, and the JDK drops the first of three bytes.
var miswritten = map[string]string{"iconv's IBM1371": `\`, "x-IBM33722": "\uFFE4"}

// halves are in no converter but as the single bytes of a mixed code page.
var halves = map[int32]int32{836: 935, 1027: 939, 5123: 1399, 8482: 1390}

func TestEveryCharacterAgreesWithIBMsClientOrTheJDKOrIconv(t *testing.T) {
	var arguments []string
	for _, ccsid := range codepage.CCSIDs() {
		arguments = append(arguments, strconv.Itoa(int(ccsid)))
		if name := others[ccsid].java; name != "" {
			arguments = append(arguments, name)
		}
	}
	java := askJava(t, arguments)
	compared := map[*codepage.Page]bool{}
	for _, ccsid := range codepage.CCSIDs() {
		page, client := codepage.Lookup(ccsid), java[strconv.Itoa(int(ccsid))]
		t.Run(fmt.Sprint(ccsid), func(t *testing.T) {
			switch {
			case client != nil && client.name != page.JavaName():
				t.Fatalf("the client uses %s, and the code page is %q", client.name, page.JavaName())
			case client != nil && !compared[page]:
				compared[page] = true
				compare(t, page, client)
			case halves[ccsid] != 0:
				compareHalf(t, page, codepage.Lookup(halves[ccsid]))
			case client == nil:
				compare(t, page, otherReferences(t, ccsid, java)...)
			}
		})
	}
}

func otherReferences(t *testing.T, ccsid int32, java map[string]*reference) (references []*reference) {
	names, listed := others[ccsid]
	if !listed {
		names.iconv = fmt.Sprint("IBM", ccsid)
	}
	if names.java != "" {
		references = append(references, java[names.java])
	}
	if names.iconv != "" {
		requireGlibc(t)
		page := codepage.Lookup(ccsid)
		decodings := decodingsOf(page)
		characters := slices.Concat(everyCharacter(), slices.Collect(maps.Values(decodings)))
		var codes []string
		for code := range decodings {
			codes = append(codes, closed(code))
		}
		references = append(references, askIconv(t, names.iconv, codes, characters))
	}
	return references
}

func requireGlibc(t *testing.T) {
	version, _ := exec.CommandContext(t.Context(), "iconv", "--version").Output() // Any failure means another iconv.
	if !strings.Contains(string(version), "GLIBC") && !strings.Contains(string(version), "GNU libc") {
		testenv.Require(t, fmt.Errorf("glibc's iconv is %w", testenv.ErrUnavailable))
	}
}

// closed ends a double-byte code of EBCDIC with the shift-in.
func closed(code string) string {
	if len(code) == 3 && code[:1] == shiftOut {
		return code + shiftIn
	}
	return code
}

// everyCharacter returns the planes in which any code page but GB 18030 has characters.
func everyCharacter() (characters []string) {
	for r := range rune(0x30000) {
		if !utf16.IsSurrogate(r) && (r < 0xFFFF || r >= 0x20000) {
			characters = append(characters, string(r))
		}
	}
	return characters
}

// decodingsOf returns the text of every code of one or two bytes.
func decodingsOf(page *codepage.Page) map[string]string {
	decodings := map[string]string{}
	try := func(code ...byte) bool {
		text, exact := page.Decode(code)
		if exact && text != "" {
			decodings[string(code)] = text
		}
		return exact
	}
	shifted, mixed := page.Decode([]byte(shiftOut))
	mixed = mixed && shifted == ""
	for first := range 256 {
		single := try(byte(first))
		for second := 0x40; second < 256; second++ {
			if mixed && first >= 0x40 {
				try(shiftOut[0], byte(first), byte(second))
			} else if !single {
				try(byte(first), byte(second))
			}
		}
	}
	return decodings
}

// compare demands that each of the page's mappings is one of a reference's, and
// that the page has each mapping on which all the references agree.
func compare(t *testing.T, page *codepage.Page, references ...*reference) {
	var faults []string
	decodings := decodingsOf(page)
	for _, r := range references {
		for code := range r.decode {
			decodings[code] = ""
		}
	}
	characters := everyCharacter()
	for code := range decodings {
		text, exact := page.Decode([]byte(code))
		theirs := answers(references, func(r *reference) string { return r.decode[code] + r.decode[code+shiftIn] })
		if page.IsEBCDIC() && (code == ebcdicNL || code == ebcdicLF) {
			theirs = []string{"\n"} // The one departure: some read one of these as U+0085.
		}
		if exact && !slices.Contains(theirs, text) || !exact && agreed(theirs) {
			faults = append(faults, fmt.Sprintf("%X is read as %+q, and by them as %+q", code, text, theirs))
		}
		if exact && len([]rune(text)) > 1 {
			characters = append(characters, text)
		}
	}
	for _, char := range characters {
		code, exact := page.Encode(char)
		theirs := answers(references, func(r *reference) string { return r.encode[char] })
		switch {
		case page.JavaName() == "GB18030" && len(char) == 4: // TestGB18030BeyondTheFirstPlane has these.
		case page.IsEBCDIC() && char == "\u0085": // It goes with the departure above.
		case slices.Contains(theirs, string(code)):
		case miswritten[references[0].name] == char && references[0].decode[string(code)] != "":
		case exact || agreed(theirs):
			faults = append(faults, fmt.Sprintf("%+q is written as %X, and by them as %X", char, code, theirs))
		}
		if back, _ := page.Decode(code); exact != (back == char) {
			faults = append(faults, fmt.Sprintf("%+q comes back as %+q, and exact is %v", char, back, exact))
		}
	}
	if slices.Sort(faults); len(faults) > 0 {
		t.Errorf("%d differences from %s:\n%s", len(faults), references[0].name, strings.Join(faults[:min(len(faults), 12)], "\n"))
	}
}

func answers(references []*reference, ask func(*reference) string) (all []string) {
	for _, r := range references {
		all = append(all, ask(r))
	}
	return all
}

func agreed(answers []string) bool {
	return answers[0] != "" && !slices.ContainsFunc(answers, func(a string) bool { return a != answers[0] })
}

func compareHalf(t *testing.T, half, mixed *codepage.Page) {
	for b := range 256 {
		code := []byte{byte(b)}
		got, exact := half.Decode(code)
		want, _ := mixed.Decode(code)
		if got != want && want != "" {
			t.Errorf("%X is %+q, and in the mixed code page %+q", code, got, want)
		}
		back, _ := half.Encode(got)
		if wantBack, _ := mixed.Encode(got); exact && want != "" && !slices.Equal(back, wantBack) {
			t.Errorf("%+q is %X, and in the mixed code page %X", got, back, wantBack)
		}
	}
}

func TestGB18030BeyondTheFirstPlane(t *testing.T) {
	requireGlibc(t)
	// iconv has two-byte codes for these six. The JDK, and so IBM's client, keeps those codes for private use.
	moved := []rune{0x20087, 0x20089, 0x200CC, 0x215D7, 0x2298F, 0x241FE}
	var all strings.Builder
	for r := rune(0x10000); r <= unicode.MaxRune; r++ {
		if !slices.Contains(moved, r) {
			all.WriteRune(r)
		}
	}
	page, want := codepage.Lookup(5488), iconv(t, "UTF-8", "GB18030", all.String())
	if got, exact := page.Encode(all.String()); !exact || string(got) != want {
		t.Error("they are not written as iconv writes them")
	}
	if got, exact := page.Decode([]byte(want)); !exact || got != all.String() {
		t.Error("they are not read as iconv wrote them")
	}
}
