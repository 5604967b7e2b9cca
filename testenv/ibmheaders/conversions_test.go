package ibmheaders

import (
	"bytes"
	"encoding/hex"
	"os/exec"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func TestChainsOfHeadersAreConvertedToWhatIBMWrites(t *testing.T) {
	//nolint:misspell // These are StrucIds.
	chains := strings.Fields(`IIH-TEXT IIH-SEGMENTS CIH-TEXT RFH-TEXT WIH-TEXT MDE-TEXT XQH-TEXT
		RFH2-IIH-SEGMENTS RFH2-CIH-TEXT RFH-RFH2-TEXT RFH2-RFH-RFH2-TEXT DLH-MDE-RFH2-CIH-TEXT XQH-MDE-DLH-RFH-IIH-TEXT`)
	testenv.Require(t, testenv.FindJava(t.Context()))
	classPath, err := testenv.ClassPath(t.Context(), client)
	testenv.Require(t, err)
	output, err := exec.CommandContext(t.Context(), "java", append([]string{"-cp", classPath, "Conversions.java"}, chains...)...).CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(lines) != len(chains) {
		t.Fatalf("java: %v\n%s", err, output)
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		written := func(digits string, ccsid, encoding int32) *message.Message {
			body, err := hex.DecodeString(digits)
			testenv.Require(t, err)
			m := message.New(body)
			m.Format, m.CCSID, m.Encoding = fields[1], ccsid, encoding
			return m
		}
		mainframe, pc := written(fields[2], 37, message.EncodingBigEndian), written(fields[3], message.CCSIDUTF8, message.EncodingLittleEndian)
		for from, want := range map[*message.Message]*message.Message{mainframe: pc, pc: mainframe} {
			got, err := from.Converted(want.CCSID, want.Encoding)
			if err != nil || got.Descriptor != want.Descriptor || !bytes.Equal(got.Body, want.Body) {
				t.Errorf("%s to CCSID %d: %v\ngot  %x\nwant %x", fields[0], want.CCSID, err, got.Body, want.Body)
			}
		}
	}
}
