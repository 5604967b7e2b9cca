// Package limits takes the real binary past its limits, and checks that it refuses
// clearly while another caller goes on.
package limits
