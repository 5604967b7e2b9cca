package cli

import (
	"io"
	"testing"
)

func TestGetAndBrowseSelectByCountAndID(t *testing.T) {
	serveQueues(t)
	outputOf(t, "a\nb", "put Q")
	outputOf(t, "c", "put Q --correl-id "+correlHex)
	wantOutput(t, "browse Q --count 2", "a\nb\n")
	wantOutput(t, "browse Q --correl-id "+correlHex, "c\n")
	wantOutput(t, "get Q --msg-id "+correlHex, "")
	wantOutput(t, "get Q --correl-id "+correlHex, "c\n")
	wantOutput(t, "get Q -n 1", "a\n")
	wantMentions(t, runInProcess(t.Context(), nil, io.Discard, "get Q --count 0"), "--count")
	wantMentions(t, runInProcess(t.Context(), nil, io.Discard, "get Q --msg-id="), "--msg-id")
	wantMentions(t, runInProcess(t.Context(), nil, io.Discard, "get NONE"), "2085")
	wantOutput(t, "get Q --wait 1ms", "b\n")
}

func TestGetLeavesWhatItCouldNotWrite(t *testing.T) {
	serveQueues(t)
	outputOf(t, "a\nb", "put Q")
	reader, stdout := io.Pipe()
	reader.Close()
	wantMentions(t, runInProcess(t.Context(), nil, stdout, "get Q"), "stays on the queue", "removed 0 messages")
	wantOutput(t, "browse Q", "a\nb\n")
}
