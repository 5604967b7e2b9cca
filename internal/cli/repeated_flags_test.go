package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestNoRepeatedFlagOfAnyCommandIsDropped(t *testing.T) {
	checked := 0
	for _, command := range newParser(t.Context()).Model.Leaves(false) {
		for _, flag := range command.Flags {
			checked++
			args := strings.Fields(command.Path())
			for _, positional := range command.Positional {
				args = append(args, sampleValue(positional, 1))
			}
			args = append(args, "--"+flag.Name+"="+sampleValue(flag.Value, 1), "--"+flag.Name+"="+sampleValue(flag.Value, 2))

			parser := newParser(t.Context())
			_, err := parser.Parse(args)
			if !flag.IsCumulative() {
				wantMentions(t, err, "--"+flag.Name+" is given more than once")
				continue
			}
			line, err := kong.Trace(parser, args)
			if err != nil || line.Error != nil {
				t.Fatalf("%q: %v %v", args, err, line.Error)
			}
			for _, parsed := range line.Flags() {
				if parsed.Name == flag.Name {
					wantMentions(t, line.FlagValue(parsed), sampleValue(flag.Value, 1), sampleValue(flag.Value, 2))
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d flags were found", checked)
	}
	_, err := newParser(t.Context()).Parse(strings.Fields("get Q -n 1 --count 2"))
	wantMentions(t, err, "--count is given more than once")
}

func sampleValue(v *kong.Value, n int) string {
	switch kind := v.Target.Type().String(); {
	case v.IsBool():
		return "true"
	case v.Enum != "":
		return v.EnumSlice()[0]
	case strings.Contains(kind, "Duration"):
		return fmt.Sprint(n, "s")
	case v.Tag.Type == "existingfile":
		return "main.go"
	}
	return fmt.Sprint(n)
}

func TestRepeatedIDsSelectEveryOne(t *testing.T) {
	serveQueues(t, "DEFINE QLOCAL(OTHER)")
	id := func(n int) string { return fmt.Sprintf("%048x", n) }
	for n := 1; n <= 4; n++ {
		outputOf(t, fmt.Sprint(n), "put Q --msg-id "+id(n)+" --correl-id "+id(10+n%2))
	}
	both := " --msg-id " + id(1) + " --msg-id " + id(4)
	wantOutput(t, "browse Q"+both+both, "1\n4\n")
	wantOutput(t, "browse Q --count 1"+both, "1\n")
	wantOutput(t, "browse Q --correl-id "+id(10)+both, "4\n")
	wantOutput(t, "move Q OTHER"+both, "")
	wantOutput(t, "get OTHER"+both, "1\n4\n")
	wantOutput(t, "get Q --correl-id "+id(10)+" --correl-id "+id(11), "2\n3\n")
}
