// Package e2e tests the product's promises from outside: the real binary, real
// Kafka, and the tools that a user would read the results with.
package e2e
