"""Speed where users wait, each figure beside a peer or a unit of cost from the same run."""
