// Package codepages compares every character of every code page with IBM's Java
// client, the JDK's charsets and glibc's iconv.
package codepages
