name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  platforms:
    uses: ./.github/workflows/platforms.yml

  publish:
    needs: platforms
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: The tag names this version
        run: test -e "rs.tickwire.netcode-${GITHUB_REF_NAME#v}.tgz"
      - run: sha256sum -- * | tee "$RUNNER_TEMP/SHA256SUMS"
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./* "$RUNNER_TEMP/SHA256SUMS"
        env:
          GH_TOKEN: ${{ github.token }}
