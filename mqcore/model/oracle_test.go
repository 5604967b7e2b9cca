package model

import (
	"slices"
	"strings"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const defaultLocal = "SYSTEM.DEFAULT.LOCAL.QUEUE"

var reasonOfRule = map[int]message.Reason{
	13: 3385, 14: 3385, 15: 3387, 16: 3387, 17: 3386, 18: 3386, 19: 3384, 20: 3384, 21: 3384, 22: 3386,
}

var systemSources = strings.Fields(defaultLocal + ` SYSTEM.DEFAULT.MODEL.QUEUE SYSTEM.JMS.TEMP.QUEUE SYSTEM.JMS.TEMPQ.MODEL
	SYSTEM.ADMIN.ACCOUNTING.QUEUE SYSTEM.ADMIN.ACTIVITY.QUEUE SYSTEM.ADMIN.STATISTICS.QUEUE
	SYSTEM.ADMIN.CHANNEL.EVENT SYSTEM.ADMIN.COMMAND.EVENT SYSTEM.ADMIN.CONFIG.EVENT SYSTEM.ADMIN.LOGGER.EVENT
	SYSTEM.ADMIN.PERFM.EVENT SYSTEM.ADMIN.PUBSUB.EVENT SYSTEM.ADMIN.QMGR.EVENT`)

// breach is a rule that a source breaks.
type breach struct {
	rule   int
	source string
}

// breaches judges a whole configuration by rules 13 to 21, with no thought of how
// it came about.
func (c config) breaches() (found []breach) {
	var subscribed []string
	for _, name := range c.names(mqcore.Subscription) {
		if r := c.resolve(c[name].attributes["DEST"]); r.bound == "" && !r.topic && r.failure == nil {
			subscribed = append(subscribed, r.end())
		}
	}
	for name, source := range c {
		if source.is("STREAMQ", "") {
			continue
		}
		r := c.streamRoute(name)
		target := c[r.end()]
		for rule, broken := range map[int]bool{
			13: !target.is("STREAMQ", ""),
			14: c.streamsBackTo(name),
			15: slices.Contains(subscribed, name),
			16: source.is("USAGE", "XMITQ"),
			17: source.is("QSGDISP", "SHARED"),
			18: strings.HasPrefix(name, "SYSTEM.") && !slices.Contains(systemSources, name),
			19: target.kind == mqcore.ModelQueue,
			20: slices.ContainsFunc(r.path, func(n string) bool { return strings.HasPrefix(n, "SYSTEM.") && n != defaultLocal }),
			21: target.is("QSGDISP", "SHARED"),
		} {
			if broken {
				found = append(found, breach{rule, name})
			}
		}
	}
	return found
}

// streamRoute stops short of a transmission queue or a topic, which is no stream queue.
func (c config) streamRoute(source string) route {
	r := c.resolve(c[source].attributes["STREAMQ"])
	if r.bound != "" || r.topic {
		r.path = r.path[:len(r.path)-1]
	}
	return r
}

func (c config) streamsBackTo(source string) bool {
	at := source
	for range len(c) {
		if c[at].is("STREAMQ", "") {
			break
		}
		if at = c.streamRoute(at).end(); at == source {
			return true
		}
	}
	return false
}

func TestTheOracleKnowsEachForbiddenConfiguration(t *testing.T) {
	for text, want := range map[string][]int{
		"QLOCAL A STREAMQ=B; QLOCAL B":                                   nil,
		"QLOCAL A STREAMQ=R; QREMOTE R RNAME=A RQMNAME=AWAY":             nil,
		"QLOCAL SYSTEM.ADMIN.QMGR.EVENT STREAMQ=" + defaultLocal:         nil,
		"QLOCAL A STREAMQ=L; QALIAS L TARGET=B; QLOCAL B STREAMQ=C":      {13},
		"QLOCAL A STREAMQ=R; QREMOTE R RNAME=A RQMNAME=QM1":              {13, 14},
		"QLOCAL A STREAMQ=B; QALIAS L TARGET=A; SUB S DEST=L":            {15},
		"QLOCAL A STREAMQ=B USAGE=XMITQ":                                 {16},
		"QLOCAL A STREAMQ=B QSGDISP=SHARED":                              {17},
		"QLOCAL SYSTEM.OTHER STREAMQ=B":                                  {18},
		"QLOCAL A STREAMQ=M; QMODEL M":                                   {19},
		"QLOCAL A STREAMQ=SYSTEM.OTHER":                                  {20},
		"QMODEL M STREAMQ=L; QALIAS L TARGET=B; QLOCAL B QSGDISP=SHARED": {21},
	} {
		c := config{}
		for definition := range strings.SplitSeq(text, ";") {
			words := strings.Fields(definition)
			c[words[1]] = object{words[0], attributes(words[2:]...)}
		}
		var got []int
		for _, b := range c.breaches() {
			got = append(got, b.rule)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s breaks rules %v, want %v", text, got, want)
		}
	}
}

// attributes reads settings such as "MAXDEPTH=1".
func attributes(settings ...string) mqcore.Attributes {
	result := mqcore.Attributes{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		result[name] = value
	}
	return result
}
