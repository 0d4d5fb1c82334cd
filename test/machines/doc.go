// Package machines tests recordings that were made on two kernels and joined: nginx and an application on one, and PostgreSQL on the other.
package machines
