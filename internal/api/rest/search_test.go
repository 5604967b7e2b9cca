package rest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/archive"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var (
	soughtID = must(message.ParseID(someID))
	noon     = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

const searchEither = "GET /api/v1/search?id=" + someID

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) putWithIDs(queue, body string, msgID, correlID message.ID) {
	m := message.NewText(body)
	m.MsgID, m.CorrelID = msgID, correlID
	check(f.t, f.conn().Put(queue, m, mqcore.PutOptions{}))
}

// archiveFile writes file n of a series, with one record that was put n hours after noon.
func archiveFile(t *testing.T, dir string, n uint64, body string, msgID message.ID, seal bool) string {
	m := message.NewText(body)
	m.Priority, m.Persistence, m.MsgID, m.PutTime = 4, message.Persistent, msgID, noon.Add(time.Duration(n)*time.Hour)
	id := archive.ID{Series: "0123456789abcdef", Sequence: n}
	name := filepath.Join(dir, id.Path("Q", noon))
	check(t, os.MkdirAll(filepath.Dir(name), 0o750))
	file := must(vfs.OS.Create(name + archive.OpenSuffix))
	defer func() { _ = file.Close() }()
	w := archive.NewWriter(file, id)
	check(t, w.Append("token", []*message.Record{{ID: body, QMgr: "QM1", SourceQueue: "Q", Message: *m}}, noon))
	if !seal {
		return name + archive.OpenSuffix
	}
	sealed := w.Summary().Span().SealedPath(name)
	check(t, w.Seal())
	check(t, os.Rename(name+archive.OpenSuffix, sealed))
	return sealed
}

// wantFound takes matches as "place:body", and a part of each reason for being incomplete.
func (f *fixture) wantFound(request string, matches []string, reasons ...string) apiclient.SearchResult {
	f.t.Helper()
	var result apiclient.SearchResult
	check(f.t, decodeJSON([]byte(f.do(request, "").want(200).body), &result))
	var got []string
	for _, m := range result.Matches {
		got = append(got, m.Queue+m.Archive+":"+string(m.Record.Body))
	}
	if !slices.Equal(got, matches) || !slices.EqualFunc(result.Incomplete, reasons, strings.Contains) {
		f.t.Fatalf("found %.200q, incomplete %q; want %.200q, %q", got, result.Incomplete, matches, reasons)
	}
	return result
}

func TestSearchFindsEachQueuedMessageOnceAndTakesNone(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(R)")
	f.do(searchEither, "").want(200, `{"matches":[],"incomplete":[]}`)
	f.putWithIDs("Q", "reply", message.ID{}, soughtID)
	f.putWithIDs("Q", "both", soughtID, soughtID)
	f.putWithIDs("Q", "other", message.ID{}, message.ID{})
	f.putWithIDs("R", "request", soughtID, message.ID{})

	f.wantFound(searchEither, []string{"Q:both", "Q:reply", "R:request"})
	f.wantFound("GET /api/v1/search?msgId=ID:"+strings.ToUpper(someID), []string{"Q:both", "R:request"})
	f.wantFound("GET /api/v1/search?correlId="+someID, []string{"Q:reply", "Q:both"})
	f.wantFound(searchEither+"&until=1h", nil)
	f.wantBodies("Q", "reply", "both", "other")
}

func TestSearchReadsArchivesNewestFirstAndTellsOfWhatIsLost(t *testing.T) {
	f, dir := start(t), t.TempDir()
	f.handler.archives = func() []Archive {
		return []Archive{{Sink: "other", Queue: "R", Dir: dir}, {Sink: "log", Queue: "Q", Dir: dir + "/"}}
	}
	f.wantFound(searchEither, nil)
	first := archiveFile(t, dir, 1, "first", soughtID, true)
	mention := archiveFile(t, dir, 2, "about "+someID, message.ID{9}, true)
	archiveFile(t, dir, 3, "third", soughtID, true)
	archiveFile(t, dir, 4, "open", soughtID, false)

	if file := f.wantFound(searchEither, []string{"log:open", "log:third", "log:first"}).Matches[2].File; filepath.Join(dir, file) != first {
		t.Errorf("got file %s, want %s", file, first)
	}
	f.wantFound(searchEither+"&since=2026-03-01T15:00:00Z&until=2026-03-01T16:00:00Z", []string{"log:third"})
	check(t, os.Remove(mention))
	check(t, os.Truncate(first, 40))
	f.wantFound(searchEither, []string{"log:open", "log:third"}, "is missing", "damaged")
	f.handler.archives = func() []Archive { return []Archive{{Sink: "moved", Queue: "Q", Dir: filepath.Join(dir, "absent")}} }
	f.wantFound(searchEither, nil, "archive moved was not searched")
}

func TestSearchTellsOfQueuesThatItCannotSee(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(R) GET(DISABLED)")
	f.putWithIDs("R", "shut in", soughtID, message.ID{})
	f.do(putRaw+"?unit="+f.begin(), "pending", "MQ-MsgId: "+someID).want(201)
	f.wantFound(searchEither, nil, "queue Q has uncommitted", "queue R was not searched")
}

func TestSearchShowsAUserOnlyWhatItMayBrowse(t *testing.T) {
	f, dir := startWith(t, auth.New("admin-secret", "app-secret"), "DEFINE QLOCAL(SYSTEM.SECRET)"), t.TempDir()
	f.handler.archives = func() []Archive { return []Archive{{Sink: "log", Queue: "Q", Dir: dir}} }
	archiveFile(t, dir, 1, "archived", soughtID, true)
	f.putWithIDs("Q", "mine", soughtID, message.ID{})
	f.putWithIDs("SYSTEM.SECRET", "hidden", soughtID, message.ID{})

	f.do(searchEither, "").want(401)
	f.do(searchEither, "", "User: admin:admin-secret").want(200, "mine", "hidden", "archived", `"incomplete":[]`)
	body := f.do(searchEither, "", "User: app:app-secret").want(200, "mine", "no archive").body
	if strings.Count(body, `"record"`) != 1 || strings.Contains(body, "SYSTEM.SECRET") {
		t.Errorf("app was shown %s", body)
	}
}

func TestSearchCutsALongBodyBetweenCharacters(t *testing.T) {
	f := start(t)
	body := strings.Repeat("€", matchBodyBytes)
	f.putWithIDs("Q", body, soughtID, message.ID{})
	m := f.wantFound(searchEither, []string{"Q:" + body[:matchBodyBytes/3*3]}).Matches[0]
	if !m.Truncated || m.BodyBytes != len(body) {
		t.Errorf("truncated is %v, of %d bytes", m.Truncated, m.BodyBytes)
	}
	f.wantBodies("Q", body)
}

func TestSearchKeepsToItsLimitsAndSaysSo(t *testing.T) {
	f := start(t)
	for range maxMatches {
		f.putWithIDs("Q", "x", message.ID{}, soughtID)
	}
	most := slices.Repeat([]string{"Q:x"}, maxMatches)
	f.wantFound(searchEither, most)
	f.putWithIDs("Q", "x", message.ID{}, soughtID)
	f.wantFound(searchEither, most, "more matches")

	f.handler.searchTime = 0
	f.wantFound(searchEither, nil, "stopped at queue Q, as its 0s were up")
	check(t, f.handler.searches.Acquire(t.Context(), maxSearches))
	f.do(searchEither, "").want(429)
}

func TestSearchRefusesAnUnclearQuestion(t *testing.T) {
	f := start(t)
	for _, query := range []string{
		"", "id=xyz", "id=" + strings.Repeat("0", 48), "msgId=" + someID + "&correlId=" + someID,
		"id=" + someID + "&since=soon", "id=" + someID + "&since=1h&until=2h",
	} {
		f.do("GET /api/v1/search?"+query, "").want(400)
	}
}
