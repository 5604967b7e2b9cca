// Package cases tests the faults that people meet when they move MQ messages to
// Kafka. Each test runs connectors in the real binary, beside a real broker.
package cases
