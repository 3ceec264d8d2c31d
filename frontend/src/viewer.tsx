import "./ui/viewer/page";
