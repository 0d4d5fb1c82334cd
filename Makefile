GO ?= go
PREFIX ?= /usr/local
TESTFLAGS ?=
BENCHFLAGS ?=
GOARCH ?= $(shell $(GO) env GOARCH)
ARCHES ?= amd64 arm64
IMAGE ?= localhost/lull:$(RELEASE)

RELEASE := 0.1.0
COMMIT := $(shell test -e .git && git describe --always --dirty=.dirty --exclude='*' 2>/dev/null)
VERSION ?= $(RELEASE)$(if $(COMMIT),+g$(COMMIT))

# Only the race detector uses cgo, and with one setting every target shares the compiler's cache.
export CGO_ENABLED := 0
# The build must not need git, which refuses a checkout that another user owns.
BUILDFLAGS := -buildvcs=false -ldflags '-X main.version=$(VERSION)'
SOURCES := go.mod $(shell find . \( -name '.?*' -o -name node_modules \) -prune -o \( -name '*.go' ! -name '*_test.go' -o -name '*.o' -o -path '*/assets/*' \) -print)
PAGE := internal/render/html

.PHONY: all build test test-build test-pure test-effects test-race test-long test-arm64 lint lint-go lint-page bpf guest-kernels demo bench bench-fio bench-ab bench-daemon bench-top bench-latency install package image clean
# Tests that ran side by side would disturb each other.
.NOTPARALLEL:

all: build bin/share

build:
	$(GO) build $(BUILDFLAGS) -o bin/lull ./cmd/lull

# These two are files, so that `sudo make install` after `make` needs no Go.
bin/lull: $(SOURCES)
	$(GO) build $(BUILDFLAGS) -o $@ ./cmd/lull

bin/share: $(SOURCES) LICENSE packaging/share.sh $(wildcard packaging/examples/*)
	$(GO) build $(BUILDFLAGS) -tags manuals -o bin/lull-manuals ./cmd/lull
	GO='$(GO)' packaging/share.sh bin/lull-manuals $@
	rm bin/lull-manuals

# These packages measure no real effects, so their tests can share the machine.
PURE := ./analyze/... ./recording/... ./internal/importer/... ./internal/render/... ./internal/text/... \
	./internal/redact/... ./internal/ladder/... ./test/portable/... ./test/replay/...

test: test-pure test-effects

test-pure test-effects test-long: export LULL_BINARY := $(CURDIR)/bin/lull
test-pure test-effects test-long: export LULL_UNJUDGED := $(CURDIR)/bin/unjudged

# This compiles on every core, which -p 1 would not.
test-build: build
	@$(GO) list -buildvcs=false -export -deps -test ./... >/dev/null
	@$(GO) -C test/browser list -buildvcs=false -export -deps -test ./... >/dev/null

test-pure: test-build
	$(GO) test -buildvcs=false $(TESTFLAGS) $(PURE)

# One package at a time, because they would be each other's neighbours.
# Without -v, go test is silent about a skip, so the tests that noise kept from judging are listed at the end.
test-effects: test-build
	@: >'$(LULL_UNJUDGED)'
	$(GO) test -buildvcs=false -p 1 $(TESTFLAGS) $$($(GO) list -buildvcs=false ./... | grep -vxF "$$($(GO) list -buildvcs=false $(PURE))")
	$(GO) -C test/browser test -buildvcs=false $(TESTFLAGS) ./...
	@sed '/^JUDGED /d' '$(LULL_UNJUDGED)'

# These start goroutines. The daemon's tests drive a binary that has the detector too, and that leaves its reports in bin/races.
CONCURRENT := ./collector ./collector/internal/symbols/... ./internal/counter/... ./internal/daemon/... \
	./internal/experiment/recorder/... ./internal/experiment/workload/... ./internal/fileproxy/... ./internal/live ./internal/top/...

# The detector needs cgo, and slows a program too much for the tests that judge by time.
# The packages run one at a time, since a daemon that is short of CPU records nothing in a profile's second.
test-race: export CGO_ENABLED := 1
test-race: export LULL_BINARY := $(CURDIR)/bin/lull-race
test-race: export GORACE := log_path=$(CURDIR)/bin/races/report atexit_sleep_ms=0
test-race:
	rm -rf bin/races && mkdir -p bin/races
	$(GO) build $(BUILDFLAGS) -race -o '$(LULL_BINARY)' ./cmd/lull
	@$(GO) list -buildvcs=false -race -export -deps -test $(CONCURRENT) >/dev/null
	$(GO) test -buildvcs=false -race -p 1 -skip 'IsOneIncident|IsNoIncident|AreAnIncident|IsWatchedUnasked|AfterAKill|CapabilitiesSuffice|ThinnedInParts' $(TESTFLAGS) $(CONCURRENT); \
		status=$$?; find bin/races -type f -exec cat {} + | grep '' && status=1; exit $$status

# The tests that are too slow for CI. `.ci/run long` installs what they need, and runs them.
test-long: build
	@: >'$(LULL_UNJUDGED)'
	$(GO) test -buildvcs=false -tags long -p 1 -run '^TestLong' -timeout 60m $(TESTFLAGS) ./...
	$(GO) -C test/otel test -buildvcs=false -tags long $(TESTFLAGS) ./...
	@sed '/^JUDGED /d' '$(LULL_UNJUDGED)'

test-arm64:
	scripts/test-arm64.sh

lint: lint-go lint-page

# golangci-lint includes go vet. Its cache names files by their full paths, so each clone needs its own:
# with another clone's, it would look there for the nolint comments.
lint-go: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint-go:
	golangci-lint run --build-tags manuals,long ./...
	cd test/browser && golangci-lint run ./...

lint-page: $(PAGE)/node_modules
	cd $(PAGE) && npm run --silent lint

$(PAGE)/node_modules: $(PAGE)/package-lock.json
	cd $(PAGE) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

bpf:
	$(GO) generate ./bpf

guest-kernels:
	scripts/guest-kernels.sh

demo: build
	@scripts/demo.sh bin/lull

bench: build
	LULL_BINARY='$(CURDIR)/bin/lull' $(GO) run ./test/bench/overhead $(BENCHFLAGS)

bench-fio: build
	$(GO) run ./test/bench/versusfio -lull bin/lull $(BENCHFLAGS)

bench-ab: build
	$(GO) run ./test/bench/abrates -lull bin/lull $(BENCHFLAGS)

bench-daemon: build
	LULL_BINARY='$(CURDIR)/bin/lull' $(GO) run ./test/bench/daemoncost $(BENCHFLAGS)

bench-top: build
	LULL_BINARY='$(CURDIR)/bin/lull' $(GO) run ./test/bench/topcost $(BENCHFLAGS)

bench-latency: build
	LULL_BINARY='$(CURDIR)/bin/lull' $(GO) run ./test/bench/latency $(BENCHFLAGS)

install: bin/lull bin/share
	packaging/install.sh bin/lull bin/share '$(DESTDIR)' '$(PREFIX)'

package: bin/share
	for arch in $(ARCHES); do \
		GOOS=linux GOARCH=$$arch $(GO) build $(BUILDFLAGS) -o bin/linux-$$arch/lull ./cmd/lull && \
		packaging/package.sh bin/linux-$$arch/lull bin/share $$arch '$(VERSION)' || exit; \
	done

image: bin/share
	GOOS=linux GOARCH=$(GOARCH) $(GO) build $(BUILDFLAGS) -o bin/linux-$(GOARCH)/lull ./cmd/lull
	mkdir -p dist
	packaging/image.sh bin/linux-$(GOARCH)/lull bin/share/doc/lull/copyright $(GOARCH) '$(IMAGE)' dist/lull-image-$(GOARCH).tar

clean:
	rm -rf bin dist .cache $(PAGE)/node_modules
