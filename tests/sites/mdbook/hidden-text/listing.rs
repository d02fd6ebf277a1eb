let outside = "MARKOUTSIDE";
// ANCHOR: shown
let inside = "MARKINSIDE";
// ANCHOR_END: shown
