package ibmclient

import (
	"fmt"
	"testing"

	"mqbridge/testenv/bridge"
)

// admitAdmin lifts the default ban on administrators, as whom some scenarios connect.
const admitAdmin = `SET CHLAUTH(` + PlainChannel + `) TYPE(BLOCKUSER) USERLIST('nobody') ACTION(REPLACE)
SET CHLAUTH(` + TLSChannel + `) TYPE(BLOCKUSER) USERLIST('nobody') ACTION(REPLACE)
`

func TestBaseJava(t *testing.T) {
	Serve(t, bridge.Options{MQSC: admitAdmin}).Matrix(t, func(t *testing.T, client Client, target Target) {
		client.Compile(t, "base").Start(t, target).RunAll(t)
	})
}

// A client gets messages by other flows when it does not share its socket.
func TestBaseJavaWithoutSharedConversations(t *testing.T) {
	for _, conversations := range []int{0, 1} {
		t.Run(fmt.Sprintf("SHARECNV=%d", conversations), func(t *testing.T) {
			server := Serve(t, bridge.Options{MQSC: admitAdmin + alterPlainChannel(fmt.Sprintf("SHARECNV(%d)", conversations))})
			EachClient(t, func(t *testing.T, client Client) {
				client.Compile(t, "base").Start(t, server.Plain).RunAll(t)
			})
		})
	}
}

func alterPlainChannel(attributes string) string {
	return fmt.Sprintf("ALTER CHANNEL(%s) CHLTYPE(SVRCONN) %s\n", PlainChannel, attributes)
}
