// Package campaign runs clients against the real binary and all its sinks while
// seeded faults overlap, and then holds every destination to what the clients
// were told. docs/campaign.md describes it.
package campaign
