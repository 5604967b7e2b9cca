// Package release tests the two ways to install the program: from a release
// archive, and from a clone.
package release
