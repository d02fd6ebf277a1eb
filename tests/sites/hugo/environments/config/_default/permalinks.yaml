guide: /g/:contentbasename/
