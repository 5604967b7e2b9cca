package ibmclient

import (
	"encoding/json"
	"slices"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

func TestJqAndDuckDBReadAndEditArchivedJMSText(t *testing.T) {
	testenv.RequireTools(t, "zstdcat", "jq", "duckdb")
	const (
		german = "Order 17\n[Grüße]" // what codepages/Archived.java sends
		files  = "archive/*/*/*.jsonl.zst"
		edit   = `select(.body | startswith("Order")) | .body += " für Jürgen" | .properties |=
			map(select(.name != "card") | if .name == "total" then .value = "18" else . end) + [{name: "region", value: "EU"}]`
	)
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{
			MQSC:   "DEFINE QLOCAL(COPY)\nDEFINE QLOCAL(DEV.ORDERS) STREAMQ(COPY) STRMQOS(MUSTDUP)\nDEFINE QLOCAL(DEV.EDITED)",
			Config: "sinks: [{name: archive, queue: COPY, file: {dir: archive}}]",
		})
		jvm := client.Compile(t, "codepages").Start(t, server.Plain)
		latin := []string{"1208", "819", "850", "1252", "37", "500", "1047", "1141", "1200"}
		for _, ccsid := range latin {
			jvm.Run(t, "sendForTheArchive", ccsid, "DEV.ORDERS")
		}
		want := slices.Repeat([]string{german}, len(latin))
		for _, ccsid := range []string{"930", "939", "943", "954"} {
			jvm.Run(t, "send", ccsid, "DEV.ORDERS")
			want = append(want, japaneseOrder)
		}
		server.Do("", "drain")

		for _, command := range []string{
			"zstdcat " + files + " | jq -s 'map(.body)'",
			`duckdb -json -c "SELECT body FROM '` + files + `'" | jq 'map(.body)'`,
		} {
			var got []string
			testenv.Require(t, json.Unmarshal([]byte(server.Shell(command)), &got))
			if !slices.Equal(got, want) {
				t.Errorf("%s gives %q", command, got)
			}
		}

		server.Do(server.Shell("zstdcat "+files+" | jq -c '"+edit+"'"), "put", "DEV.EDITED", "--json")
		for range latin {
			jvm.Run(t, "receiveTheEdited", "DEV.EDITED")
		}
	})
}
