package kafka

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
)

var roomyTopic = topicInfo{name: "orders", maxBatchBytes: defaultMaxBatchBytes}

func TestHeadersSurviveSharingMemory(t *testing.T) {
	messages := new(rig).batch(make([]string, 300)...).Records
	for i, m := range messages {
		for j := range i % 40 {
			m.Properties = append(m.Properties, message.Property{Name: fmt.Sprint("p", j), Value: strings.Repeat(fmt.Sprint(i), j*j)})
		}
	}
	out, rejection := (&sink{encoder: &layout{}, topic: roomyTopic}).encode(messages)
	if rejection != nil {
		t.Fatal(rejection)
	}
	for i, m := range messages {
		var want []kgo.RecordHeader
		for name, value := range envelope.Headers(m, envelope.Options{}) {
			want = append(want, kgo.RecordHeader{Key: name, Value: []byte(value)})
		}
		if got := out.records[i].Headers; !reflect.DeepEqual(got, want) {
			t.Fatalf("record %d has headers %q, want %q", i, got, want)
		}
	}
}

func TestMessageThatIsNotTextIsRejectedByValueText(t *testing.T) {
	messages := new(rig).batch("fine", "\xff\xfe").Records
	_, rejection := (&sink{encoder: &layout{options: envelope.Options{Value: envelope.Text}}, topic: roomyTopic}).encode(messages)
	if rejection == nil || rejection.Index != 1 {
		t.Fatalf("got %v, want a rejection of record 1", rejection)
	}
}
