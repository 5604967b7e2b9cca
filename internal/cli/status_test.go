package cli

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
)

func TestStatusStaysAlignedWithLongNamesAndWideCounts(t *testing.T) {
	long := strings.Repeat("Q", 48)
	status := apiclient.Status{
		Queues:   make([]apiclient.QueueStatus, 2),
		Sinks:    make([]apiclient.SinkStatus, 2),
		Channels: make([]apiclient.ChannelStatus, 2),
	}
	status.Queues[0].Name, status.Queues[1].Name = "A", long
	status.Queues[0].Depth, status.Queues[1].Puts = 999_999_999, math.MaxInt64
	for i, name := range []string{"a", long} {
		sink, channel := &status.Sinks[i], &status.Channels[i]
		sink.Name, sink.Queue, sink.State = name, name, "running"
		channel.Name, channel.Type, channel.State = name, "SDR", "running"
	}
	status.Sinks[0].Delivered, status.Channels[0].ConnName = math.MaxInt64, "mq1\t(1414)"

	var out strings.Builder
	if err := printStatus(&out, &status, time.Now()); err != nil {
		t.Fatal(err)
	}
	tables := strings.Split(strings.TrimSpace(out.String()), "\n\n")[1:]
	if len(tables) != 3 {
		t.Fatalf("want three tables:\n%s", &out)
	}
	for _, table := range tables {
		rows := strings.Split(table, "\n")
		for _, row := range rows[1:] {
			if !slices.Equal(columnStarts(row), columnStarts(rows[0])) {
				t.Errorf("not aligned:\n%s", table)
			}
		}
	}
}

func TestStatusTellsOfDroppedReportsOnlyIfThereAreAny(t *testing.T) {
	for dropped, want := range map[uint64]bool{0: false, 7: true} {
		var out strings.Builder
		err := printStatus(&out, &apiclient.Status{Dropped: dropped}, time.Now())
		if told := regexp.MustCompile(`dropped .*: \d`).MatchString(out.String()); err != nil || told != want {
			t.Errorf("with %d dropped: %v\n%s", dropped, err, &out)
		}
	}
}

func columnStarts(row string) (starts []int) {
	for _, gap := range regexp.MustCompile(`  +`).FindAllStringIndex(row, -1) {
		starts = append(starts, len([]rune(row[:gap[1]])))
	}
	return starts
}
