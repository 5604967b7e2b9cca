package cli

// examples holds the examples in each command's help. Those of "" are the program's.
var examples = map[string][]example{
	"": {
		{"Run a queue manager, with its data in ./data", "bridge serve"},
		{"In another terminal, put a message", "echo hello | bridge put DEV.QUEUE.1"},
		{"See its copy", "bridge archive cat data/archive"},
		{"Get the original", "bridge get DEV.QUEUE.1"},
	},
	"serve": {
		{"Start with the development queues, and an archive in ./data", "bridge serve"},
		{"Send the copies to Kafka too", "BRIDGE_KAFKA_BROKERS=localhost:9092 bridge serve"},
		{"Use your own queues and sinks", "BRIDGE_MQSC=queues.mqsc BRIDGE_CONFIG=sinks.yaml bridge serve"},
		{"Lead or stand by, with the journal on a NATS cluster", "BRIDGE_QMGR=PAY BRIDGE_CONFIG=sinks.yaml BRIDGE_NATS_URL=nats://n1,nats://n2 bridge serve"},
	},
	"connect": {
		{"Take the place of connect-standalone.sh", "bridge connect worker.properties mq-source.properties"},
	},
	"check": {
		{"Rehearse a first start", "BRIDGE_MQSC=queues.mqsc BRIDGE_CONFIG=sinks.yaml bridge check"},
		{"Test each destination too", "BRIDGE_CONFIG=sinks.yaml bridge check --connect"},
		{"See what becomes of each key of a connector", "bridge check worker.properties mq-source.properties"},
	},
	"drain": {
		{"Empty the stream queues, then copy the sealed files", "bridge drain --timeout 30m && rsync -a --exclude '*.open' data/archive/ /mnt/backup/"},
	},
	"cluster init": {
		{"Create a replicated queue manager", "BRIDGE_QMGR=PAY BRIDGE_NATS_URL=nats://n1:4222 bridge cluster init"},
	},
	"cluster import": {
		{"Replicate the queue manager in ./data, once its server has stopped", "BRIDGE_QMGR=PAY BRIDGE_NATS_URL=nats://n1:4222 bridge cluster import"},
	},
	"cluster export": {
		{"Go back to one machine, once the instances have stopped", "BRIDGE_QMGR=PAY BRIDGE_NATS_URL=nats://n1:4222 bridge cluster export"},
		{"Rescue the last leader's folder when the stream is lost", "bridge cluster export --nats-is-gone"},
	},
	"status": {
		{"Show queues and sinks", "bridge status"},
		{"Find the sinks in trouble", `bridge status --json | jq '.sinks[] | select(.state != "running")'`},
		{"Ask whichever instance leads", "BRIDGE_URL=https://mq1:9080,https://mq2:9080 bridge status"},
	},
	"health": {
		{"As a readiness probe", "bridge health"},
		{"As a liveness probe", "bridge health --live --timeout 2s"},
	},
	"ping": {
		{"Connect, and browse a queue", "bridge ping --conn-name 'localhost(1414)' --channel DEV.APP.SVRCONN DEV.QUEUE.1"},
		{"Log in over TLS", "bridge ping --conn-name 'mq1(1414)' --channel APP.SVRCONN --user app --password-file app.pass --tls-ca ca.pem"},
	},
	"sink pause":  {{"Hold deliveries while the destination is down for maintenance", "bridge sink pause kafka"}},
	"sink resume": {{"Carry on from where it stopped", "bridge sink resume kafka"}},
	"sink skip": {
		{"Set aside the message that blocks a sink, as status names it", `bridge sink skip kafka --message "$ID" --to ORDERS.REJECTED`},
		{"Discard it instead", `bridge sink skip kafka --message "$ID"`},
	},
	"sink reset":  {{"Start afresh, when status says that it must", "bridge sink reset kafka"}},
	"sink remove": {{"Stop keeping messages for a sink that is no longer configured", "bridge sink remove analytics"}},
	"mqsc": {
		{"Run one command", "echo 'DISPLAY QLOCAL(*) CURDEPTH' | bridge mqsc"},
		{"Check a script's syntax, with no server", "bridge mqsc --verify -f queues.mqsc"},
		{"Save the definitions", "bridge mqsc --dump > saved.mqsc"},
	},
	"user add": {
		{"Add a user, and type the password", "bridge user add billing --file users --groups apps"},
		{"Read the password from a file", "bridge user add billing --file users < billing.pass"},
	},
	"user remove": {{"Remove a user", "bridge user remove billing --file users"}},
	"user list":   {{"See who is in which group", "bridge user list --file users"}},
	"put": {
		{"Put a message with a property", "echo 'order 17' | bridge put ORDERS -p region=EU"},
		{"Put a file as one message", "bridge put ORDERS --file invoice.pdf"},
		{"Publish each line", "bridge put --topic dev/prices/eu < prices.txt"},
		{"Put back what get --json saved", "bridge put ORDERS --json < saved.jsonl"},
	},
	"get": {
		{"Take ten messages, waiting up to 30 s for each", "bridge get ORDERS --count 10 --wait 30s"},
		{"Empty a queue into a file, with descriptors and properties", "bridge get ORDERS --json > saved.jsonl"},
	},
	"browse": {
		{"Look at the first five", "bridge browse ORDERS -n 5"},
		{"Save the first body as it is stored", "bridge browse ORDERS -n 1 --raw > body.bin"},
	},
	"tail": {
		{"Watch a queue", "bridge tail ORDERS"},
		{"Catch the next ten that match", `bridge tail ORDERS --selector "region = 'EU'" --count 10 --json`},
	},
	"search": {
		{"Find where a message is", `bridge search "$MSG_ID"`},
		{"Print the last two hours' replies to it", `bridge search "$MSG_ID" --since 2h --json`},
	},
	"move": {
		{"Move every message", "bridge move ORDERS.HELD ORDERS"},
		{"Move ten that match", `bridge move ORDERS ORDERS.EU --selector "region = 'EU'" --count 10`},
	},
	"acknowledge": {{"Acknowledge a loss, with the reason and the total that status shows", "bridge acknowledge ORDERS --reason 2053 --total 1000"}},
	"requeue": {
		{"Send dead letters back, once the cause is mended", "bridge requeue DEV.DEAD.LETTER.QUEUE"},
		{"Move ten elsewhere", "bridge requeue ORDERS.REJECTED --to ORDERS.REVIEW --count 10"},
	},
	"archive ls": {{"List the files with messages of the last day", "bridge archive ls data/archive --since 1d"}},
	"archive cat": {
		{"Print one queue's messages of the last two hours", "bridge archive cat data/archive --source-queue ORDERS --since 2h"},
		{"Select by property, from a bucket", `bridge archive cat s3://backups/mq --selector "region = 'EU'"`},
	},
	"archive verify": {
		{"Check a whole archive", "bridge archive verify data/archive"},
		{"Check one whose oldest files expire", "bridge archive verify s3://backups/mq --collected"},
	},
	"archive export": {{"Write a file for dmpmqmsg to load", "bridge archive export data/archive --source-queue ORDERS > orders.dmp"}},
	"archive import": {{"Make an archive of a dmpmqmsg file", "bridge archive import imported orders.dmp --source-queue ORDERS"}},
	"replay": {
		{"Count what would come back", "bridge replay data/archive --since 2h --dry-run"},
		{"Restore one queue, at 500 messages a second", "bridge replay data/archive --source-queue ORDERS --rate 500"},
		{"Restore to another queue manager", "bridge replay data/archive --conn-name 'mq1(1414)' --channel APP.SVRCONN"},
	},
	"completion": {
		{"In ~/.bashrc", `eval "$(bridge completion bash)"`},
		{"In ~/.zshrc, after compinit", `eval "$(bridge completion zsh)"`},
		{"In ~/.config/fish/config.fish", "bridge completion fish | source"},
	},
	"version": {{"Print the version", "bridge version"}},
}
