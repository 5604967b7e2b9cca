// Package deploy tests the Dockerfile, the Compose file and deploy/ with no
// container engine. Each file goes through its own tools, and each bridge that
// they describe runs in a chroot with a network of its own, which needs root.
package deploy
