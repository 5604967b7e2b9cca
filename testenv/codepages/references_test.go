package codepages

import (
	"bytes"
	"encoding/hex"
	"os/exec"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/ibmclient"
)

// reference is another's converter: the text of each code, and the code of each character.
// The codes of a double-byte character in EBCDIC start with a shift-out.
type reference struct {
	name           string
	decode, encode map[string]string
}

func newReference(name string) *reference {
	return &reference{name: name, decode: map[string]string{}, encode: map[string]string{}}
}

// askJava returns the charsets that Java has for the CCSIDs and names.
func askJava(t *testing.T, arguments []string) map[string]*reference {
	t.Helper()
	testenv.Require(t, testenv.FindJava(t.Context()))
	classPath, err := testenv.ClassPath(t.Context(), ibmclient.Newest.Artifact)
	testenv.Require(t, err)
	java := exec.CommandContext(t.Context(), "java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", classPath, "Charsets.java"}, arguments...)...)
	var complaints strings.Builder
	java.Stderr = &complaints
	output, err := java.Output()
	if err != nil {
		t.Fatalf("java: %v\n%s", err, &complaints)
	}
	byArgument, byName := map[string]*reference{}, map[string]*reference{}
	var current *reference
	for line := range strings.Lines(string(output)) {
		switch f := strings.Fields(line); f[0] {
		case "N":
			if byName[f[2]] == nil {
				byName[f[2]] = newReference(f[2])
			}
			current = byName[f[2]]
			byArgument[f[1]] = current
		case "D":
			current.decode[unhex(t, f[1])] = unhex(t, f[2])
		case "E":
			current.encode[unhex(t, f[2])] = unhex(t, f[1])
		}
	}
	return byArgument
}

func unhex(t *testing.T, digits string) string {
	data, err := hex.DecodeString(digits)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// askIconv returns what iconv makes of the codes and of the characters.
func askIconv(t *testing.T, name string, codes, characters []string) *reference {
	t.Helper()
	const separator = "\n0\n"
	encodedSeparator := iconv(t, "UTF-8", name, separator)
	return &reference{
		name:   "iconv's " + name,
		decode: iconvEach(t, name, "UTF-8", codes, encodedSeparator, separator),
		encode: iconvEach(t, "UTF-8", name, characters, separator, encodedSeparator),
	}
}

// iconvEach converts all the items in one run, and leaves out those that cannot be converted.
func iconvEach(t *testing.T, from, to string, items []string, separator, convertedSeparator string) map[string]string {
	t.Helper()
	results := strings.Split(iconv(t, from, to, strings.Join(items, separator)), convertedSeparator)
	if len(results) != len(items) {
		t.Fatalf("iconv made %d items in %s of %d in %s", len(results), to, len(items), from)
	}
	converted := map[string]string{}
	for i, item := range items {
		if results[i] != "" {
			converted[item] = results[i]
		}
	}
	return converted
}

func iconv(t *testing.T, from, to, input string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "iconv", "-c", "-f", from, "-t", to)
	var output, complaints bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &output, &complaints
	// Some releases exit with 1 after leaving something out, as -c asks.
	if err := command.Run(); err != nil && output.Len() == 0 {
		t.Fatalf("iconv from %s to %s: %v\n%s", from, to, err, &complaints)
	}
	return output.String()
}
